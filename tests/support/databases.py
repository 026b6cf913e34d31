"""Fixtures that give a test its database, and the choice of the tests that a second database repeats."""

import shutil

import pytest

from tests.support.commands import Hub
from tests.support.postgres import CLUSTER

MIGRATE = "from memoryhub.management.database import ensure_database; ensure_database()"


def depends_on_the_database(item):
    """True if `--database` changes what the test does. pytest-django refuses queries from any other."""
    return "run_database" in item.fixturenames or item.get_closest_marker("django_db") is not None


def pytest_collection_modifyitems(config, items):
    if config.option.database == "postgresql":
        config.hook.pytest_deselected(items=[item for item in items if not depends_on_the_database(item)])
        items[:] = filter(depends_on_the_database, items)


@pytest.fixture(autouse=True)
def _database_is_declared(request):
    """Fails a test that asks for the database only as it runs, which PostgreSQL's run would leave out."""
    is_declared = depends_on_the_database(request.node)
    yield
    assert is_declared or "run_database" not in request.fixturenames, "name the database's fixture up front"


@pytest.fixture(scope="session")
def run_database(pytestconfig):
    """The kind of database that this run is on. Whatever uses that database depends on this fixture."""
    return pytestconfig.option.database


@pytest.fixture(scope="session")
def postgresql(pytestconfig):
    with pytestconfig.stash[CLUSTER].running() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request, run_database, tmp_path_factory):
    from django.conf import settings

    if run_database == "postgresql":
        request.getfixturevalue("postgresql")
    else:
        # A file, not memory: threads then have their own connections and real locks, as in use.
        file = tmp_path_factory.mktemp("database") / "test.sqlite3"
        settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = str(file)
        # Like the cluster, it need not survive a power cut.
        settings.DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"


@pytest.fixture
def postgresql_url(postgresql):
    """A new, empty database, whichever database the run uses."""
    return postgresql.create_database()


def migrated_hub(tmp_path_factory, url=None):
    """A hub to copy, since migrating takes as long as four commands."""
    hub = Hub(tmp_path_factory.mktemp("template") / "home", url)
    hub.run("shell", "--no-imports", "--command", MIGRATE)
    return hub


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return migrated_hub(tmp_path_factory).home / "hub.sqlite3"


@pytest.fixture(scope="session")
def postgresql_template(postgresql, tmp_path_factory):
    return migrated_hub(tmp_path_factory, postgresql.create_database()).database_url.rpartition("/")[2]


@pytest.fixture
def make_hub(request, tmp_path_factory):
    """`make_hub("sqlite")` gives a hub whose tables hold nothing. With `empty=True` it has no tables."""

    def make_hub(database, *, empty=False):
        home = tmp_path_factory.mktemp("hub") / "home"
        template = None if empty else request.getfixturevalue(f"{database}_template")
        if database == "postgresql":
            return Hub(home, request.getfixturevalue("postgresql").create_database(template))
        if template:
            home.mkdir(mode=0o700)
            shutil.copy(template, home)
        return Hub(home)

    return make_hub


@pytest.fixture
def hub(make_hub, run_database):
    return make_hub(run_database)


@pytest.fixture
def empty_hub(make_hub, run_database):
    """A hub as before its first command: no data folder, and no tables."""
    return make_hub(run_database, empty=True)
