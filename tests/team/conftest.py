from copy import deepcopy

import pytest
from django.db import transaction

from tests.team.world import build_world


@pytest.fixture(autouse=True)
def _quick(settings, monkeypatch):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


@pytest.fixture(scope="module")
def built_world(django_db_setup, django_db_blocker, tmp_path_factory):
    """Built once, in a transaction around those of the tests, as `setUpTestData` would."""
    with pytest.MonkeyPatch.context() as patch, django_db_blocker.unblock(), transaction.atomic():
        patch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
        yield build_world(tmp_path_factory.mktemp("world"))
        transaction.set_rollback(True)


@pytest.fixture
def world(built_world, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(built_world.vault.home / ".claude"))
    return deepcopy(built_world)
