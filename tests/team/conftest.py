import shutil
from copy import deepcopy

import pytest
from django.db import transaction
from django.test import override_settings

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
        data_folder = tmp_path_factory.mktemp("data")
        with override_settings(DATA_FOLDER=data_folder):
            world = build_world(tmp_path_factory.mktemp("world"))
        world.data_folder = data_folder
        yield world
        transaction.set_rollback(True)


@pytest.fixture
def world(built_world, settings, monkeypatch):
    # Each test has a data folder of its own, and a search without the index's files finds nothing.
    shutil.copytree(built_world.data_folder, settings.DATA_FOLDER, dirs_exist_ok=True)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(built_world.vault.home / ".claude"))
    return deepcopy(built_world)
