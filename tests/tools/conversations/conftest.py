import pytest

from tests.support.conversations import BUILDERS


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def repo(tmp_path):
    (path := tmp_path / "l'été 1").mkdir()
    return path


@pytest.fixture(params=BUILDERS)
def talk(request, home, repo):
    """An empty conversation, of each tool in turn."""
    return BUILDERS[request.param](home, repo)
