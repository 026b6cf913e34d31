"""A redacted text is nowhere afterwards, stays out, and takes nothing else along."""

import gzip
import random
import re
import subprocess
import sys

import pytest
from django.apps import apps

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Event, Role
from memoryhub.archive.reading import shown_lines
from memoryhub.archive.recovery.copies import restore_checkout
from memoryhub.archive.recovery.rewrite import undo_rotation
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core.errors import ForbiddenError, UsageError
from memoryhub.core.redacting import Scrubber, lines_to_redact, traces_of
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import Scope
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.projects.redaction import redact, survey_text
from tests.in_git.past import commit_on, read_history
from tests.in_git.team import MEMORY, briefing, work_tree
from tests.projects import (
    contents,
    export_checkout,
    git,
    ingested,
    numbered_sessions,
    rotate_checkout,
    run_job,
    warnings_of,
    write,
)
from tests.support.commands import MANAGE
from tests.support.index import is_in_keywords
from tests.web.browsing import client_of, owner_client, person

SECRET = "zq8xvolcanoj4k"
SESSION = ".agents/sessions/002-work.md"
SHELL = Actor.shell()


def leaky_files():
    files = numbered_sessions(range(1, 15))
    files[SESSION] = f"# Session 2 — tried {SECRET}\n\nThe gate opens with {SECRET} at night.\n\nAfter.\n"
    files[".agents/INDEX.md"] = files[".agents/INDEX.md"].replace("work 14", f"work 14 {SECRET}")
    return files | {f".agents/about-{SECRET}.md": "Named so.\n", MEMORY: "# Memory\n"}


def holders_in_database(text=SECRET):
    rows = ((model, row) for model in apps.get_models() for row in model._base_manager.values())
    found = {model._meta.label for model, row in rows if text in str(row)}
    return found | {"a content" for blob in Blob.objects.all() if text in "\n".join(shown_lines(blob))}


def holders_on_disk(root, text=SECRET):
    return [path for path, data in work_tree(root).items() if text in path or text.encode() in data]


def redacted(project, text=SECRET):
    return redact(SHELL, survey_text(SHELL, project, text))


@pytest.fixture
def checkout(db, tmp_path):
    """The text is in a wave, a title, a file's name, a commit's message, an entry and its block."""
    root = tmp_path / "shop"
    commit_on(root, "2026-01-05", f"Use {SECRET}", leaky_files())
    checkout, _ = read_history(root)
    cited = locate_lines(SHELL, checkout.project, SESSION, 3, 5)
    create_entry(SHELL, Draft(f"The gate takes {SECRET}.", Scope.of(checkout.project), sources=[cited]))
    export_checkout(checkout)
    rotate_checkout(checkout, now=True)
    refresh_desk()
    return checkout


def test_it_is_nowhere_afterwards_and_all_else_is_as_it_was(checkout, tmp_path):
    project, root, before = checkout.project, checkout.root, work_tree(checkout.root)
    assert len(holders_in_database()) > 10
    done = redacted(project)
    refresh_desk()
    assert (holders_in_database(), holders_on_disk(root), done.failures) == (set(), [], [])
    assert verify_project(project).findings == []
    assert warnings_of(ingested(root)) == []
    for path, data in before.items():
        if not path.endswith(("SHA256SUMS", MEMORY)):
            marked = data.replace(SECRET.encode(), b"[redacted]")
            assert (root / path.replace(SECRET, "[redacted]")).read_bytes() == marked
    wave = root / ".agents/backup" / project.waves.get().name
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=wave, check=True)
    citation = project.citations.get()
    assert shown_lines(citation.blob)[citation.start_line - 1] == "The gate opens with [redacted] at night."
    assert Event.objects.values_list("who", "verb", "subject")[0] == ("command line", "redacted", "a text")

    exported = export_checkout(checkout)
    assert (exported.error, exported.exported) == (None, [])
    restore_checkout(checkout, tmp_path / "copy")
    assert work_tree(root).items() <= contents(tmp_path / "copy").items()
    undo_rotation(SHELL, ingested(root))
    assert "with [redacted] at" in (root / SESSION).read_text()


@pytest.mark.parametrize("markup", ["md", "adoc"])
def test_it_goes_from_a_block_that_escaped_it(db, tmp_path, markup):
    secret, path = "zq8x*volcano_+j4*k", f".agents/MEMORY.{markup}"
    checkout = ingested(tmp_path / "shop", {path: "Mine.\n"})
    create_entry(SHELL, Draft(f"The gate takes {secret} on *.org", Scope.of(checkout.project)))
    export_checkout(checkout)
    redacted(checkout.project, secret)
    assert (holders_in_database("volcano"), "volcano" in (checkout.root / path).read_text()) == (set(), False)
    assert export_checkout(checkout).warnings == []


def test_git_does_not_bring_it_back_and_new_work_is_still_stored(checkout):
    root = checkout.root
    commit_on(root, "2026-01-06", "Rotate")
    redacted(checkout.project)
    git(root, "stash", "-qu")
    write(root, {".agents/INDEX.md": (root / ".agents/INDEX.md").read_text() + "\nA kestrel.\n"})
    checkout, _ = read_history(root)
    refresh_desk()
    assert (holders_in_database(), SECRET in briefing(root)) == (set(), False)
    assert "a content" in holders_in_database("A kestrel")
    assert "Text that was redacted is still in this folder" in warnings_of(checkout)[0]
    assert "redacted" in run_job(checkout, now=True).error
    with pytest.raises(UsageError, match="redacted"):
        create_entry(SHELL, Draft(f"Again {SECRET}", Scope.of(checkout.project)))

    redacted(checkout.project)
    assert (holders_on_disk(root), warnings_of(ingested(root))) == ([], [])
    assert verify_project(checkout.project).findings == []


def test_a_second_redaction_in_the_same_files_keeps_the_first_out(checkout):
    root = checkout.root
    commit_on(root, "2026-01-06", "Rotate")
    redacted(checkout.project)
    redacted(checkout.project, "gate opens with")
    git(root, "stash", "-qu")
    ingested(root)
    assert holders_in_database() == holders_in_database("gate opens with") == set()
    redacted(checkout.project)
    assert verify_project(checkout.project).findings == []


def test_another_project_keeps_its_own_copy_and_is_named(checkout, tmp_path):
    other = ingested(tmp_path / "other", {SESSION: leaky_files()[SESSION]})
    admin = Actor(person("ana", checkout.project, Role.ADMIN))
    assert survey_text(admin, checkout.project, SECRET).elsewhere == []
    assert survey_text(SHELL, checkout.project, SECRET).elsewhere == ["the project other"]
    redacted(checkout.project)
    assert other.documents.get().blob.content.decode() == leaky_files()[SESSION]
    with pytest.raises(ForbiddenError):
        survey_text(Actor(person("ben", checkout.project, Role.CURATOR)), checkout.project, SECRET)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("gate", "too short"),
        (" \n", "too short"),
        ("Session ", "too short"),
        ("## Session", "too common"),
        ("| 2026-03-", "too common"),
        (".agents/sessions", "too common"),
        ("a [redacted] b", "marker"),
    ],
)
def test_what_is_no_secret_is_refused(db, tmp_path, text, reason):
    project = ingested(tmp_path, numbered_sessions(range(1, 30))).project
    with pytest.raises(UsageError, match=reason):
        survey_text(SHELL, project, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_text_of_several_lines_goes_however_the_file_was_saved(encoding, newline):
    scrubber = Scrubber(traces_of(lines_to_redact("première-ligne\r\nsecond-line\r\n")[0]))
    saved = "Clé:\n  première-ligne\n  second-line!\nEnd\n".replace("\n", newline).encode(encoding)
    assert scrubber.content(saved).decode(encoding).split(newline) == [
        "Clé:",
        "  [redacted]",
        "  [redacted]!",
        "End",
        "",
    ]


def test_scrubbing_agrees_with_a_plain_replacement():
    chance = random.Random(1)
    for _ in range(200):
        text = "<" + "".join(chance.choices("ab", k=8)) + ">"
        data = "".join(chance.choices([text, text[:-1], text[::-1], "a", "b\n", "<", ">"], k=40)).encode()
        assert Scrubber(traces_of([text])).content(data) == data.replace(text.encode(), b"[redacted]")


def test_an_admin_redacts_a_masked_secret_without_seeing_it(db, tmp_path):
    checkout = ingested(tmp_path / "shop", {SESSION: f"# Session 2\n\nPassword: {SECRET}\n"})
    client, address = owner_client(), "/projects/shop/settings/redact/"
    assert address in client.get("/projects/shop/").text
    assert address not in client_of(person("ben", checkout.project, Role.CURATOR)).get("/projects/shop/").text
    asking = client.get(address)
    form = {"secret": asking.context["secrets"][0].key}
    showing = client.post(address, form)
    assert (f"{SESSION}:3" in showing.text, holders_on_disk(checkout.root)) == (True, [SESSION])
    done = client.post(address, form | {"confirmed": "1"})
    assert SECRET not in asking.text + showing.text + done.text
    assert (holders_on_disk(checkout.root), warnings_of(ingested(checkout.root))) == ([], [])
    assert "no longer there" in client.post(address, form | {"confirmed": "1"}).text


def test_a_token_in_a_files_name_is_shown_to_nobody_and_restored(db, tmp_path):
    token = "ghp_" + "R7kQ2mXv9LpT4wZc8NbY3hJd6FsA1uGe5iOq"
    files = numbered_sessions([1]) | {f".agents/sessions/002-{token}.md": "Work on the kestrel.\n"}
    checkout, client = ingested(tmp_path / "shop", files), owner_client()
    pages = [f"/projects/shop/{page}" for page in ("", "documents/", "sessions/", "sessions/2/", "briefing/")]
    texts = [client.get(page).text for page in (*pages, "/search/?q=kestrel", "/activity/")]
    assert (token[4:] in "".join(texts), "Work on the" in texts[-2]) == (False, True)
    assert "token in a file's name" in warnings_of(checkout)[0]
    restore_checkout(ingested(checkout.root), tmp_path / "copy")
    assert contents(checkout.root).items() <= contents(tmp_path / "copy").items()


def in_data_folder(hub, text=SECRET):
    """The keyword index has no word as it is written, so it is asked for the longest."""
    word = max(re.findall(r"[^\W_]+", text), key=len).lower()
    holders = [path for path, data in contents(hub.home).items() if text.encode() in data]
    return holders + ["the keywords"] * is_in_keywords(hub.home, word)


def prepared(hub, tmp_path):
    root = write(tmp_path / "shop", leaky_files())
    hub.run("rotate", root, "--now")
    assert hub.json("search", SECRET, "--keyword")["results"]
    assert "the keywords" in in_data_folder(hub)
    return root


def test_the_command_asks_and_leaves_nothing_in_the_database_or_a_later_backup(hub, tmp_path):
    root = prepared(hub, tmp_path)
    shown = subprocess.run(
        hub.command("redact", "shop"),
        input=SECRET,
        env=hub.environment(),
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert (shown.returncode, "--yes" in shown.stderr, SECRET in shown.stdout) == (1, True, False)
    assert ".agents/INDEX.md:" in shown.stdout
    assert holders_on_disk(root)
    assert "does not hold" in hub.run("redact", "shop", "--yes", input="something else", status=2).stderr

    assert "git's history" in hub.run("redact", "shop", "--yes", input=f"\ufeff{SECRET}\r\n").stdout
    assert (in_data_folder(hub), holders_on_disk(root)) == ([], [])
    assert hub.json("verify")["projects"][0]["findings"] == []
    hub.run("backup", tmp_path / "backup.gz")
    assert SECRET.encode() not in gzip.decompress((tmp_path / "backup.gz").read_bytes())


KILLER = """
import importlib, os, runpy, sys
import django
os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()
_, module, name, *sys.argv = sys.argv
setattr(importlib.import_module(module), name, lambda *args, **options: os._exit(9))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "step"),
    [
        ("projects.redaction.removal", "delete_unused_blobs"),
        ("projects.redaction.removal", "scrub_folder"),
        ("folders.disk.transaction", "remove_scratch"),
        ("projects.redaction.removal", "purge_database"),
    ],
)
def test_it_survives_a_kill(hub, tmp_path, module, step):
    root = prepared(hub, tmp_path)
    command = [sys.executable, "-c", KILLER, f"memoryhub.{module}", step, MANAGE, "redact", "shop", "--yes"]
    killed = subprocess.run(command, input=SECRET.encode(), env=hub.environment(), cwd=MANAGE.parent)
    assert killed.returncode == 9
    said = hub.run("ingest").stderr
    if step != "delete_unused_blobs":
        assert in_data_folder(hub) == []
        assert ("still in this folder" in said) == (step == "scrub_folder")
    hub.run("redact", "shop", "--yes", input=SECRET)
    assert (in_data_folder(hub), holders_on_disk(root)) == ([], [])
    assert hub.json("verify")["projects"][0]["findings"] == []


def test_forget_leaves_no_word_behind(make_hub, tmp_path):
    hub = make_hub("sqlite")
    prepared(hub, tmp_path)
    hub.run("ingest", write(tmp_path / "other", {MEMORY: "Stays.\n"}))
    assert in_data_folder(hub, "volcano")
    hub.run("forget", "shop", "--yes")
    assert in_data_folder(hub, "volcano") == []
    assert hub.json("search", "stays", "--keyword")["results"]
