"""The test support itself: a mistake in it could reach someone's real hub, or hide a failure."""

import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psycopg
import pytest
from django.db import connection

from tests.projects import numbered_sessions, write
from tests.support.browser import assert_accessible
from tests.support.databases import depends_on_the_database
from tests.support.limits import time_limit
from tests.support.programs import require_program


@pytest.mark.django_db
def test_the_run_has_a_temporary_database_of_the_chosen_kind(pytestconfig):
    place = connection.settings_dict["HOST"] or connection.settings_dict["NAME"]
    assert connection.vendor == pytestconfig.option.database
    assert Path(place).resolve().is_relative_to(Path(tempfile.gettempdir()).resolve())


def test_each_postgresql_database_starts_empty(postgresql):
    for _ in range(2):
        with psycopg.connect(postgresql.create_database()) as database:
            database.execute("CREATE TABLE notes (body text)")
            assert database.execute("SELECT lower('ÉTÉ')").fetchone() == ("été",)


def test_hubs_copied_from_one_template_share_nothing(make_hub, run_database, tmp_path):
    first = make_hub(run_database)
    assert first.json("ingest", write(tmp_path / "shop", numbered_sessions([1])))["projects"]
    second = make_hub(run_database)
    second.run("migrate", "--check", "--skip-checks")
    assert second.json("status") == {"projects": []}


@pytest.mark.django_db
def test_postgresql_repeats_a_marked_test(request):
    assert depends_on_the_database(request.node)


def test_postgresql_repeats_a_test_whose_fixture_reaches_the_database(request, db):
    assert depends_on_the_database(request.node)


def test_postgresql_does_not_repeat_a_test_that_chooses_its_database(request, make_hub):
    assert not depends_on_the_database(request.node)


def test_every_test_has_a_time_limit():
    assert signal.getitimer(signal.ITIMER_REAL)[0] > 0


def test_a_wait_past_the_limit_fails_and_its_process_is_killed():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        with pytest.raises(pytest.fail.Exception, match="still waiting"), time_limit(0.05):
            threading.Event().wait()
        assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize(("required", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)])
def test_a_missing_program_skips_unless_required(monkeypatch, required, outcome):
    monkeypatch.setenv("MEMORYHUB_TEST_REQUIRE_PROGRAMS", required)
    with pytest.raises(outcome, match="no-such-program is not installed"):
        require_program("no-such-program")


def test_the_browser_reports_console_errors_and_inaccessible_pages(page, console_errors):
    page.set_content("<input><script>console.error('logged'); throw Error('thrown')</script>")
    with pytest.raises(AssertionError, match="label"):
        assert_accessible(page)
    assert [error.split()[0] for error in console_errors] == ["logged", "thrown"]
    console_errors.clear()
