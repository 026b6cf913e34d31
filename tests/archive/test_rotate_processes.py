"""Rotation in processes of its own: under cron, killed for real, and beside other work."""

import itertools
import json
import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from http.cookiejar import CookieJar
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from django.conf import settings
from django.forms import model_to_dict

from memoryhub.archive.models import Project
from tests.archive.rotating import DUE, WAVE, due_folder
from tests.faults import leftovers, lines_in
from tests.projects import contents
from tests.samples import SAMPLES, SHARED, copy_sample, needs_samples
from tests.support.commands import MANAGE

# The grace period comes after the swaps and before anything is recorded.
DIE_IN_THE_GRACE = """
import os, signal, types
from memoryhub.cli import main
from memoryhub.folders.disk import transaction
transaction.time = types.SimpleNamespace(sleep=lambda _: os.kill(os.getpid(), signal.SIGKILL))
main()
"""


def test_under_cron_a_killed_run_is_finished_by_the_next_and_then_all_is_quiet(hub, tmp_path):
    root = due_folder(tmp_path)
    bare = {
        name: hub.environment()[name]
        for name in hub.environment().keys() & {"MEMORYHUB_HOME", "DATABASE_URL"}
    }
    dying = [sys.executable, "-c", DIE_IN_THE_GRACE, "rotate", root]
    assert subprocess.run(dying, cwd=MANAGE.parent, env=bare).returncode == -signal.SIGKILL
    assert leftovers(root)

    finished = subprocess.run(hub.command("rotate"), cwd="/", env=bare, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr, leftovers(root)) == (0, "", [])
    assert finished.stdout.startswith(f"shop: sealed {WAVE} (cadence)")

    timed = [sys.executable, "-X", "importtime", MANAGE, "rotate"]
    idle = subprocess.run(timed, cwd="/", env=bare, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in idle.stderr.splitlines()}
    assert idle.stdout == ""
    assert not imported & {"memoryhub.search.indexing", "numpy", "onnxruntime", "tqdm"}
    # Nor anything that reads a text, plans a rotation or records a change.
    unneeded = "core.secrets.scanning formats.briefing formats.numbered.ledgers archive.recording"
    unneeded += " tools.claude_code distill.export.corrections distill.recheck.gone_files"
    assert not imported & {f"memoryhub.{name}" for name in unneeded.split()}


def test_a_terminal_gets_a_table(hub, tmp_path):
    ours, theirs = pty.openpty()
    environment = hub.environment(NO_COLOR="1", TERM="dumb", COLUMNS="80")
    subprocess.run(hub.command("rotate", due_folder(tmp_path)), stdout=theirs, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    header, _, row = shown.decode().splitlines()
    assert header.split() == ["Project", "Hot", "lines", "After", "Trigger", "Wave"]
    assert row.split() == ["shop", "106", "58", "cadence", WAVE]


def signed_in_poster(link):
    """A function that posts a form to the server, as the browser that followed the link would."""
    cookies = CookieJar()
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies))

    def post(path, fields):
        browser.open(urljoin(link, path)).close()
        token = next(cookie.value for cookie in cookies if cookie.name == settings.CSRF_COOKIE_NAME)
        with browser.open(
            urljoin(link, path), urlencode(fields | {"csrfmiddlewaretoken": token}).encode()
        ) as page:
            return page.read().decode()

    browser.open(link).close()
    return post


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_two_rotations_an_ingest_and_web_writes_at_once(make_hub, tmp_path, database):
    hub = make_hub(database)
    roots = [due_folder(tmp_path / "all", name) for name in "abcd"]
    form = {name: value for name, value in model_to_dict(Project()).items() if value and name != "id"}
    with hub.serving(roots[0]) as link, ThreadPoolExecutor() as pool:
        post = signed_in_poster(link)
        jobs = [
            pool.submit(hub.run, job, tmp_path / "all", "--json") for job in ("rotate", "rotate", "ingest")
        ]
        for days in itertools.count(1):
            assert "Settings saved" in post("/projects/a/settings/", form | {"review_every_days": days})
            if not wait(jobs, timeout=0.05).not_done:
                break

    assert [job.result().stderr for job in jobs] == [""] * 3
    reports = [report for job in jobs[:2] for report in json.loads(job.result().stdout)["projects"]]
    assert sorted(report["slug"] for report in reports if report["rotated"]) == list("abcd")
    for root in roots:
        assert (os.listdir(root / ".agents/backup"), leftovers(root)) == ([WAVE], [])
        assert lines_in(DUE) <= lines_in(contents(root))
    assert [(each["waves"], each["findings"]) for each in hub.json("verify")["projects"]] == [(1, [])] * 4


@needs_samples
def test_the_real_samples_pass_the_independent_check(hub, tmp_path):
    copy = copy_sample("agents", tmp_path.resolve() / "agents")
    reports = hub.json("rotate", copy)["projects"]
    assert sorted(report["wave"][-7:] for report in reports if report["rotated"]) == [
        *("001-011", "001-040", "024-133", "046-062")
    ]
    for report in reports:
        original = SAMPLES / os.path.relpath(report["path"], copy.parent)
        subprocess.run(
            [sys.executable, SHARED / "tools/check_rotation.py", original, report["path"]], check=True
        )
    hub.run("verify")
