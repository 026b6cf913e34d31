import pytest

from tests.archive.rotating import due_folder
from tests.in_git.team import share


@pytest.fixture(autouse=True)
def _no_git_settings_of_the_user(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def root(tmp_path, db):
    """A clone on main, with all committed and pushed, that is due for rotation."""
    return share(due_folder(tmp_path))
