import pytest

from tests.conversations.machine import Machine


@pytest.fixture
def machine(db, tmp_path, monkeypatch):
    return Machine.at(tmp_path, monkeypatch)
