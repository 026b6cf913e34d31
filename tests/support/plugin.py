"""Keeps a test run away from the user's own hub and home, and gives it the database that was asked for."""

import gc
import os
import tempfile
from pathlib import Path

import pytest

from tests.support.postgres import CLUSTER, Cluster

# The embedding model is not downloaded again, and pip and git work as the user has set them up.
SHARED_WITH_THE_USER = (".cache", "Library/Caches", ".config/pip", ".pip", ".gitconfig")


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="the database to test on; postgresql starts a throwaway cluster",
    )
    parser.addoption("--wheel", action="store_true", help="also build, install and try the wheel")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Runs before pytest-django loads the settings, and again in each xdist worker."""
    for name in list(os.environ):
        if name.startswith(("MEMORYHUB_", "DATABASE_URL", "PG")) and not name.startswith("MEMORYHUB_TEST_"):
            del os.environ[name]

    home = tempfile.TemporaryDirectory(prefix="memoryhub-home-")
    early_config.add_cleanup(home.cleanup)
    os.environ["MEMORYHUB_HOME"] = home.name

    # Nor may a test read the settings or conversations of the user's agent tools, or take itself for a hook.
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "OPENCODE"))]:
        del os.environ[name]
    os.environ["CLAUDE_CONFIG_DIR"] = os.environ["CODEX_HOME"] = os.path.join(home.name, "tools")
    os.environ["OPENCODE_DB"] = os.path.join(home.name, "tools", "opencode.db")
    os.environ.pop("XDG_DATA_HOME", None)
    # A test or a tool may drop those variables, and then HOME tells where to look.
    user = tempfile.TemporaryDirectory(prefix="memoryhub-user-")
    early_config.add_cleanup(user.cleanup)
    for path in SHARED_WITH_THE_USER:
        if (Path.home() / path).exists():
            Path(user.name, path).parent.mkdir(exist_ok=True)
            Path(user.name, path).symlink_to(Path.home() / path)
    os.environ["HOME"] = user.name

    cluster = early_config.stash[CLUSTER] = Cluster()
    early_config.add_cleanup(cluster.remove)
    if early_config.known_args_namespace.database == "postgresql":
        os.environ["DATABASE_URL"] = cluster.url()


def pytest_report_header(config):
    return f"database: {config.option.database}"


def pytest_configure(config):
    # Of two fixtures with one name the later wins, so these load after pytest-django.
    config.pluginmanager.import_plugin("tests.support.databases")
    config.pluginmanager.import_plugin("tests.support.browser")
    config.pluginmanager.import_plugin("tests.support.limits")


def pytest_itemcollected(item):
    """Keeps together the tests that share a module's fixture. `--dist loadgroup` deals the rest singly."""
    definitions = item._fixtureinfo.name2fixturedefs.values()
    if any(overrides[-1].scope == "module" for overrides in definitions):
        item.add_marker(pytest.mark.xdist_group(item.module.__name__))


def pytest_collection_finish():
    # As the command does: else the collector walks every module and test again and again.
    gc.freeze()
    gc.set_threshold(50_000)
