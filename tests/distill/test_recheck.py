"""The entries to look at again: their evidence, and a person's answers."""

import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memoryhub.agents.operations.writing import propose
from memoryhub.archive.access import Actor
from memoryhub.distill.entries.lifecycle import confirm_entry, edit_entry, propose_entry
from memoryhub.distill.models import Confirmation, MemoryEntry, Status
from memoryhub.distill.recheck.listing import Rechecks
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.projects.joining.merge import join_projects
from memoryhub.projects.joining.plan import plan_join
from memoryhub.search.indexing import drop_index
from tests.distill.desk import caught_up, draft, lines, logs, remember, root_of
from tests.projects import commit_all, git, ingested, numbered_sessions, rotate_checkout, run_job, write
from tests.web.browsing import client_of

RS256, HS256 = "Sign tokens with RS256.", "Sign tokens with HS256."
PACKED = "Pack the nightly bundle with brotli."
DROPPED = "Removed the brotli step, since the mirror takes any size."
SEED = "Run `scripts/seed.sh` before the tests."


def rechecks(actor=None):
    refresh_desk()
    return Rechecks(ActiveMemory(actor or Actor.shell())).everywhere()


def doubts(actor=None):
    return {each.entry.text: [doubt.kind for doubt in each.shown] for each in rechecks(actor)}


def confirm_all():
    for each in rechecks():
        confirm_entry(
            Actor.shell(), each.entry, [doubt.key for doubt in each.doubts], version=each.entry.version
        )


def age(entry, days):
    MemoryEntry.objects.filter(pk=entry.pk).update(stated_at=timezone.now() - timedelta(days))


def log_today(project, *texts):
    items = "".join(f"- {text}\n" for text in texts)
    ingested(root_of(project), {f"memory/{project.today()}.md": f"# Today\n\n{items}"})


def test_a_pair_is_listed_once_and_only_if_an_agent_gets_both(shop, blog):
    remember(RS256, shop)
    remember(HS256, blog)
    assert doubts() == {}
    remember("Sign tokens with ES256.")
    assert doubts() == {RS256: ["clash"], HS256: ["clash"]}
    blog.team_memory = False
    blog.save()
    assert doubts() == {RS256: ["clash"]}
    assert MemoryEntry.objects.filter(status=Status.ACTIVE).count() == 3


def test_a_pair_stands_under_the_entry_that_the_person_may_change(shop, curator):
    remember(RS256)
    remember(HS256, shop)
    [recheck] = rechecks(curator)
    assert (recheck.entry.text, recheck.may_curate) == (HS256, True)
    assert not recheck.doubts[0].may_retire_other


def test_a_confirmed_pair_returns_when_either_is_reworded(shop, owner):
    remember(RS256, shop)
    other = remember(HS256, shop)
    confirm_all()
    assert doubts() == {}
    edit_entry(owner, other, draft("Sign tokens with ES256.", shop), other.version)
    assert doubts() == {RS256: ["clash"]}


@pytest.mark.parametrize("is_cited", [True, False])
def test_an_entry_is_as_old_as_the_session_that_said_it(db, tmp_path, is_cited):
    project = ingested(tmp_path, logs(["We dropped brotli.", PACKED, DROPPED])).project
    text = "The nightly bundle needs brotli, for the mirror's sake." if is_cited else PACKED
    remember(text, project, sources=[lines(project, "memory/2026-02-02.md", 3, 3)] if is_cited else [])
    [recheck] = rechecks()
    assert [doubt.later.text for doubt in recheck.doubts] == [DROPPED]


def test_what_was_said_before_an_entry_is_no_evidence(db, tmp_path):
    remember(PACKED, ingested(tmp_path, logs([DROPPED])).project)
    assert doubts() == {}


def test_a_new_session_without_a_date_is_later(shop):
    ingested(root_of(shop), {".agents/sessions/004-work.md": "# Session 4\n\nWe dropped brotli.\n"})
    remember(PACKED, shop)
    assert doubts() == {}
    ingested(root_of(shop), {".agents/sessions/005-work.md": f"# Session 5\n\n{DROPPED}\n"})
    assert doubts() == {PACKED: ["reversal"]}


def test_a_confirmation_holds_until_there_is_new_evidence(blog):
    remember(PACKED, blog)
    log_today(blog, DROPPED)
    assert doubts() == {PACKED: ["reversal"]}
    confirm_all()
    log_today(blog, DROPPED, "Lunch was late.")
    assert doubts() == {}
    log_today(blog, DROPPED, "Lunch was late.", "We no longer pack the nightly bundle.")
    [recheck] = rechecks()
    assert [doubt.later.text for doubt in recheck.doubts] == ["We no longer pack the nightly bundle."]


def test_a_confirmation_outlives_a_rotation_a_new_index_and_a_join(db, tmp_path, blog):
    told = {1: PACKED, 2: DROPPED}
    files = {f".agents/sessions/{n:03}-work.md": f"# Session {n}\n\n{text}\n" for n, text in told.items()}
    checkout = ingested(tmp_path / "old", numbered_sessions(range(1, 25)) | files)
    remember(PACKED, project := checkout.project)
    assert doubts() == {PACKED: ["reversal"]}
    confirm_all()
    assert rotate_checkout(checkout, now=True).rotated
    drop_index([project])
    join_projects(Actor.shell(), project, blog, plan_join(Actor.shell(), project, blog).stamp)
    assert doubts() == {}
    Confirmation.objects.all().delete()
    assert doubts() == {PACKED: ["reversal"]}


def test_an_entry_that_nobody_confirmed_for_long_comes_last(shop):
    age(remember("Invoices are numbered by year.", shop), 181)
    age(remember("Refunds take five days.", shop), 179)
    remember(RS256, shop)
    remember(HS256, shop)
    assert list(doubts().items()) == [(RS256, ["clash"]), ("Invoices are numbered by year.", ["unconfirmed"])]
    confirm_all()
    assert doubts() == {}
    Confirmation.objects.update(at=timezone.now() - timedelta(180, 60))
    assert doubts() == {"Invoices are numbered by year.": ["unconfirmed"]}


def test_git_tells_of_a_file_that_went_before_the_hub_looked(shop):
    root = write(root_of(shop), {"scripts/seed.sh": "", "tools/lint.py": "1", "tools/pack.py": "2"})
    git(root, "init", "-q")
    commit_all(root)
    (root / "scripts/seed.sh").unlink()
    (root / "tools").rename(root / "bin")
    commit_all(root)
    for text in (
        SEED,
        "Lint with tools/lint.py.",
        "pack.py makes the archive.",
        "We run on Node.js and CI/CD.",
    ):
        remember(text, shop)
    remember("`seed.sh` was removed, so load fixtures by hand.", shop)
    found = {
        each.entry.text: doubt for each in rechecks() for doubt in each.doubts if doubt.kind == "file-gone"
    }
    assert {text: doubt.name for text, doubt in found.items()} == {
        SEED: "scripts/seed.sh",
        "Lint with tools/lint.py.": "tools/lint.py",
    }
    assert (
        found[SEED].commit
        == (root / ".git" / (root / ".git/HEAD").read_text().split()[1]).read_text().strip()
    )


def test_a_deletion_counts_before_its_commit_and_an_ignored_file_never(shop):
    root = write(root_of(shop), {"scripts/seed.sh": "", ".gitignore": "dist/\n", "dist/app.js": ""})
    git(root, "init", "-q")
    commit_all(root)
    remember(SEED, shop)
    remember("Serve dist/app.js.", shop)
    assert doubts() == {}
    (root / "scripts/seed.sh").unlink()
    (root / "dist/app.js").unlink()
    assert doubts() == {SEED: ["file-gone"]}
    confirm_all()
    commit_all(root)
    assert doubts() == {}


@pytest.mark.parametrize("text", [SEED, "seed.sh fills the database."])
def test_without_git_a_file_is_missed_once_an_export_has_seen_it(shop, text):
    root = write(root_of(shop), {"scripts/seed.sh": ""})
    remember(text, shop)
    run_job(shop.checkouts.get())
    (root / "scripts/seed.sh").unlink()
    assert doubts() == {text: ["file-gone"]}
    write(root, {"scripts/seed.sh": ""})
    assert doubts() == {}


def test_a_folder_that_is_away_has_lost_no_file(shop):
    root = write(root_of(shop), {"scripts/seed.sh": ""})
    remember(SEED, shop)
    assert doubts() == {}
    root.rename(root.with_name("elsewhere"))
    assert doubts() == {}


@pytest.mark.parametrize("address", ["/memory/", "/projects/shop/memory/", "/review/"])
def test_evidence_is_only_from_projects_that_the_person_reads(shop, blog, owner, curator, address):
    curator.user.approves_team_memory = True
    curator.user.save()
    remember(PACKED)
    remember("Pack the nightly bundle with zopfli.", blog)
    log_today(blog, DROPPED)
    log_today(shop, "We stopped using brotli.")
    page = caught_up(client_of(curator.user), address).text
    assert "We stopped using brotli." in page
    assert "mirror" not in page
    assert "zopfli" not in page
    everything = client_of(owner.user).get("/memory/").text
    assert "mirror" in everything
    assert "zopfli" in everything


def test_a_reader_sees_the_evidence_and_no_keys(shop, reader):
    remember(RS256, shop)
    remember(HS256, shop)
    page = client_of(reader.user).get("/projects/shop/memory/").text
    assert "says something else about the same thing" in page
    assert "/recheck/" not in page


@pytest.mark.parametrize("action", ["confirm", "retire"])
@pytest.mark.parametrize("version", ["1", ""])
def test_an_answer_to_an_older_version_is_refused(shop, owner, action, version):
    entry = remember(RS256, shop)
    edit_entry(owner, entry, draft(HS256, shop), entry.version)
    client, address = client_of(owner.user), f"/memory/{entry.pk}/recheck/"
    page = client.post(address, {"action": action, "version": version}, follow=True).text
    assert f"It now reads: “{HS256}”" in page
    assert (MemoryEntry.objects.get().status, Confirmation.objects.count()) == (Status.ACTIVE, 0)


def test_the_list_is_short_and_takes_no_more_queries_as_it_grows(shop, blog, owner):
    client = client_of(owner.user)

    def queries(start, stop):
        for number in range(start, stop):
            project = (shop, blog)[number % 2]
            write(root_of(project), {f"job{number}.sh": ""})
            age(remember(f"Start job{number}.sh with tool{number}.", project), 200)
            propose_entry(owner, draft(f"Never start job{number}.sh.", project))
        for project in (shop, blog):
            log_today(project, *(f"We dropped tool{number}." for number in range(stop)))
        counts = []
        for address in ("/projects/shop/memory/", "/memory/?show=proposed", "/review/"):
            caught_up(client, address)
            with CaptureQueriesContext(connection) as captured:
                page = client.get(address).text
            counts.append(len(captured))
        return counts, page

    few, _ = queries(0, 2)
    many, page = queries(2, 12)
    assert many == few
    assert "1 of 12" in page
    assert caught_up(client, "/review/?again=all").text.count('value="confirm"') == 12


def test_a_review_card_tells_what_was_said_later(db, tmp_path, owner):
    ingested(
        tmp_path, logs(["Lesson: always pack the nightly bundle with brotli, or it is refused.", DROPPED])
    )
    page = caught_up(client_of(owner.user), "/review/").text
    assert "Later, perhaps reversed" in page
    assert DROPPED in page


def test_remember_warns_at_once_and_status_lists_the_evidence(shop, blog, capsys):
    first = remember(RS256, shop)
    call_command("remember", HS256, "--project", "shop")
    assert f"entry #{first.pk} says something else about the same thing: {RS256}" in capsys.readouterr().err
    call_command("remember", HS256, "--project", "blog")
    assert not capsys.readouterr().err

    call_command("status", "shop")
    assert (
        f"Look again at 1 entry, on the Memory tab\n           #{first.pk} {RS256}" in capsys.readouterr().out
    )
    call_command("status", "--json")
    of_blog, of_shop = json.loads(capsys.readouterr().out)["projects"]
    [listed] = of_shop["look_again"]
    assert (listed["id"], listed["version"], of_blog["look_again"]) == (first.pk, 1, [])
    assert [(each["relation"], each["text"]) for each in listed["evidence"]] == [("different", HS256)]


def test_a_proposal_is_warned_of_this_projects_entries_alone(shop, blog, owner):
    own = remember(RS256, shop)
    remember("Sign tokens with ES256.", blog)
    proposal = propose(Actor.shell(), shop.checkouts.get(), HS256, "rule", team=True)
    assert [(each["id"], each["text"]) for each in proposal["clashes"]] == [(own.pk, RS256)]
    page = client_of(owner.user).get("/memory/?show=proposed").text
    assert page.count("says something else about the same thing") == 2


def test_adopt_warns_beside_the_item(blog, owner):
    other = remember("Posts are written in American English.", blog)
    page = client_of(owner.user).get("/projects/blog/memory/adopt/").text
    assert f"Entry #{other.pk} says something else about the same thing" in page
