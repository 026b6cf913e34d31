import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from django.db import connection

from tests.support.programs import skip_missing
from tests.support.triggers import create_triggers, drop_triggers
from tests.support.worker import take_in

RELEASE = "ca195e4"


@pytest.fixture(scope="module")
def released_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    packed = subprocess.run(
        ["git", "archive", RELEASE], cwd=Path(__file__).parent.parent, capture_output=True, timeout=60
    )
    if packed.returncode:
        skip_missing("the release's commit is not in this clone")
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=folder, check=True, timeout=60)
    return (sys.executable, folder / "manage.py")


@pytest.fixture(autouse=True)
def _data_folder(tmp_path_factory, settings, monkeypatch):
    # Not mktemp, which lists every earlier test's folder to number the next.
    settings.DATA_FOLDER = Path(tempfile.mkdtemp(prefix="home-", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("MEMORYHUB_HOME", str(settings.DATA_FOLDER))


@pytest.fixture(autouse=True)
def _own_worker(monkeypatch):
    """As under a plain `serve`, a request that finds itself behind wakes a worker."""
    monkeypatch.setattr("memoryhub.archive.background.background.wake_worker", take_in)


@pytest.fixture(autouse=True)
def _no_grace(monkeypatch):
    monkeypatch.setattr("memoryhub.folders.disk.transaction.GRACE_SECONDS", 0)


@pytest.fixture(autouse=True, scope="session")
def _flush_past_the_triggers():
    """A transactional test ends by emptying every table, which the triggers rightly refuse."""
    from django.test import TransactionTestCase

    flush = TransactionTestCase._fixture_teardown

    def flush_without_triggers(self):
        drop_triggers(connection)
        try:
            return flush(self)
        finally:
            create_triggers(connection)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", flush_without_triggers)
        yield
