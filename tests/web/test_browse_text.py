"""Sessions, documents and waves."""

import re
import shutil

import pytest

from memoryhub.archive.models import Role
from memoryhub.web.diffs import MOST_CHARACTERS, MOST_ROWS, diff_lines
from memoryhub.web.links import blob_url, document_url
from memoryhub.web.reading.lines import diff_view
from memoryhub.web.reading.reader import LINES_PER_PAGE
from tests.projects import ingested, numbered_sessions
from tests.web.browsing import busy_project, client_of, owner_client, person

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-02.md"
WAVE = "/projects/shop/waves/old/"


@pytest.fixture
def owner():
    return owner_client()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "shop"


def marked(response):
    return [int(n) for n in re.findall(r'data-lines="(\d+)-\d+" class="marked"', response.text)]


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("tier=cold", ["4", "3", "2", "1"]),
        ("q=WORK+12", ["12"]),
        ("day=2026-03-02", ["2026-03-02", "1"]),
        ("type=feat&tier=warm", []),
    ],
)
def test_the_timeline_filters(owner, root, query, keys):
    busy_project(root)
    assert [each.key for each in owner.get(f"/projects/shop/sessions/?{query}").context["page"]] == keys


def test_the_filter_ignores_the_case_of_accented_letters(owner, root):
    ingested(root, numbered_sessions([1], "Échec"))
    assert len(owner.get("/projects/shop/sessions/", {"q": "échec"}).context["page"]) == 1


def test_an_untitled_log_is_listed_by_its_first_words(owner, root):
    ingested(root, {LOG: "# 2026-03-02\n\n- Moved the **nightly** job to noon.\n- Then lunch.\n"})
    assert ">Moved the nightly job to noon.</a>" in owner.get("/projects/shop/sessions/").text


def test_a_rotated_session_shows_each_angle_once_from_its_wave(owner, root):
    busy_project(root)
    response = owner.get("/projects/shop/sessions/2/")
    parts = [angle.part for angle in response.context["angles"]]
    assert [part.document.kind for part in parts] == ["index", "history", "session", "tasks"]
    assert {part.document.wave for part in parts} == {"Y2026-sessions-001-004"}
    assert response.text.count("History of 2.") == 1
    assert f'data-project="shop" data-blob="{parts[1].blob_id}"' in response.text
    assert (response.context["earlier"]["key"], response.context["later"]["key"]) == ("1", "3")


def test_two_sessions_of_one_number_point_at_each_other(owner, root):
    ingested(
        root, {".agents/sessions/076-cache.md": "# Cache\n", ".agents/sessions/076-login.md": "# Login\n"}
    )
    assert [each.key for each in owner.get("/projects/shop/sessions/76/").context["namesakes"]] == ["76.2"]


@pytest.mark.parametrize("name", ["a b", "100% #1?", "été 日本", "two\nlines"])
def test_any_file_name_has_a_page(owner, root, name):
    ingested(root, numbered_sessions([1]) | {f".agents/{name}.md": "Found it.\n"})
    url = document_url("shop", f".agents/{name}.md")
    assert url in owner.get("/projects/shop/documents/").text
    assert "Found it." in owner.get(url).text


def test_a_link_to_lines_opens_their_page_and_marks_them(owner, root):
    ingested(root, {LOG: "line\n" * (LINES_PER_PAGE + 9)})
    assert marked(owner.get(document_url("shop", LOG, 2, 4))) == [2, 3, 4]
    assert marked(owner.get(document_url("shop", LOG, LINES_PER_PAGE + 1))) == [LINES_PER_PAGE + 1]


def test_the_link_of_a_line_stays_in_its_seal(owner, root):
    seal = ingested(root, numbered_sessions([1]) | {".agents/backup/old/a.md": "A\n"}).project.waves.get()
    html = owner.get(f"{WAVE}files/a.md", {"seal": seal.digest, "view": "source", "lines": 9}).text
    assert f'href="?seal={seal.digest}&amp;lines=1#L1"' in html


def test_an_overwritten_log_is_flagged_and_its_lines_can_still_be_cited(owner, root):
    first = ingested(root, {LOG: "- Alpha\n- Beta\n"}).documents.get().blob_id
    ingested(root, {LOG: "- Gamma\n"})
    assert [
        each.path for each in owner.get("/projects/shop/documents/?show=shrunk").context["documents"]
    ] == [LOG]
    history = owner.get(document_url("shop", LOG), {"view": "history"}).text
    assert "<del>- Alpha</del>" in history
    assert "<ins>- Gamma</ins>" in history
    cited = owner.get(blob_url("shop", first, 2))
    assert marked(cited) == [2]
    assert "- Beta" in cited.text
    assert "has changed since" in cited.text


def test_a_deleted_file_is_listed_as_missing_and_still_reads(owner, root):
    ingested(root, {LOG: "Kept.\n", "memory/2026-03-03.md": "Other.\n"})
    (root / LOG).unlink()
    ingested(root)
    assert [
        each.path for each in owner.get("/projects/shop/documents/?show=missing").context["documents"]
    ] == [LOG]
    html = owner.get(document_url("shop", LOG)).text
    assert "went missing" in html
    assert "Kept." in html
    assert "<del>Kept.</del>" in owner.get(document_url("shop", LOG), {"view": "history"}).text


def test_secrets_are_flagged_to_admins(root):
    project = ingested(root, {LOG: "Password: " + "Vq7hT2" + "mZk9w\n"}).project
    for role, flagged in [(Role.ADMIN, True), (Role.READER, False)]:
        client = client_of(person(role.label, project, role))
        assert ("1 secret" in client.get("/projects/shop/documents/").text) is flagged
        assert ("revoke them" in client.get(document_url("shop", LOG)).text) is flagged


def test_an_empty_file_and_a_picture_say_what_they_are(owner, root):
    ingested(root, {".agents/INDEX.md": "", ".agents/backup/old/a.png": b"\x89PNG\0\xff"})
    assert "This file is empty" in owner.get(document_url("shop", ".agents/INDEX.md")).text
    assert "This file is not text" in owner.get(f"{WAVE}files/a.png").text


def test_working_memory_shows_reasons_progress_and_what_changed(owner, root):
    busy_project(root)
    response = owner.get(document_url("shop", "WORKING_MEMORY.md"))
    checkpoint = response.context["checkpoint"]
    assert (checkpoint.number, checkpoint.memory.progress, checkpoint.open_questions) == (2, (1, 2), 1)
    assert [(each.kind, each.item.text) for each in checkpoint.changes] == [
        ("completed", "Drain the old table")
    ]
    assert "because order matters." in response.text
    assert "Kept <strong>as written</strong>." in response.text
    first = owner.get(response.wsgi_request.path, {"revision": checkpoint.earlier.pk}).context["checkpoint"]
    assert (first.number, first.memory.progress, first.changes) == (1, (0, 2), [])


@pytest.mark.parametrize(
    ("edited", "decisions", "said"),
    [
        ("- ~~Use [Redis](a.md)~~", 1, ["withdrawn", "No longer standing", "Struck out"]),
        (
            "### <b>Old</b>\n#### Rejected\n- Use [Redis](a.md)",
            1,
            ["withdrawn", "Under Rejected", "&lt;b&gt;Old"],
        ),
        (
            "- Use [Redis](<b>.md)",
            2,
            ["link changed", "Was: Use [Redis](a.md)", "Now: Use [Redis](&lt;b&gt;.md)"],
        ),
        ("- Use [Redis](a.md)\n<!-- not really -->", 2, ["Now: &lt;!-- not really --&gt;"]),
        ("- Use **[Redis](a.md)**", 2, ["No item changed"]),
    ],
)
def test_working_memory_shows_a_decision_being_withdrawn(owner, root, edited, decisions, said):
    for decision in ("- Use [Redis](a.md)", edited):
        ingested(root, {"WORKING_MEMORY.md": f"# Kiln\n\n## Decisions\n- Poll\n{decision}\n"})
    response = owner.get(document_url("shop", "WORKING_MEMORY.md"))
    assert response.context["checkpoint"].decisions == decisions
    assert [each for each in dict.fromkeys([*said, "No item changed"]) if each in response.text] == said


def test_working_memory_gives_no_all_clear_for_a_secret_that_changed(owner, root):
    for secret in ("hunter2Xq9zLm", "hunter3Yr8aKn"):
        ingested(root, {"WORKING_MEMORY.md": f"# Kiln\n\n## Decisions\n- password: {secret}\n"})
    assert "or a masked secret changed" in owner.get(document_url("shop", "WORKING_MEMORY.md")).text


def test_a_wave_shows_its_seal_whatever_happens_on_disk(owner, root):
    ingested(
        root,
        numbered_sessions([1]) | {".agents/backup/old/a.md": "Sealed.\n", ".agents/backup/old/b.md": "B"},
    )
    assert owner.get(WAVE).context["state"] == "intact"
    (root / ".agents/backup/old/b.md").unlink()
    ingested(root, {".agents/backup/old/a.md": "Edited.\n", ".agents/backup/old/c.md": "C"})
    context = owner.get(WAVE).context
    assert [(file.path, state) for file, state in context["rows"]] == [
        ("a.md", "changed"),
        ("b.md", "missing"),
    ]
    assert (context["state"], context["copy"].difference.extra) == ("changed", ["c.md"])
    shutil.rmtree(root / ".agents/backup")
    ingested(root)
    assert owner.get(WAVE).context["state"] == "deleted"
    assert "Sealed." in owner.get(f"{WAVE}files/a.md").text


def test_a_diff_numbers_both_sides():
    diff = diff_lines(["a", "b", "c"], ["a", "x", "y", "c"])
    assert [[row[:4] for row in hunk] for hunk in diff.hunks] == [
        [
            ("same", 1, 1, "a"),
            ("removed", 2, None, "b"),
            ("added", None, 2, "x"),
            ("added", None, 3, "y"),
            ("same", 3, 4, "c"),
        ]
    ]
    assert (diff.added, diff.removed) == (2, 1)


def test_a_diff_that_is_cut_short_says_so():
    html = diff_view(diff_lines([], ["line"] * (MOST_ROWS + 1)))
    assert html.count("<ins>") == MOST_ROWS
    assert "Only the first 5,000 of this diff's 5,001 lines" in html


def test_a_diff_of_many_long_lines_stays_small_and_counts_them_all():
    diff = diff_lines([], ["word " * 2000] * 1000)
    html = diff_view(diff)
    assert (diff.added, len(html) < 1.1 * MOST_CHARACTERS) == (1000, True)
    assert "Only the first 100 of this diff's 1,000 lines" in html


def test_the_history_of_one_huge_line_shows_where_it_changed(owner, root):
    half = "word " * 100_000
    for middle in ("before", "afterwards"):
        ingested(root, {".agents/notes.md": f"{half}{middle} {half}\n"})
    html = owner.get(document_url("shop", ".agents/notes.md") + "?view=history").text
    assert re.findall("<mark>(.*?)</mark>", html) == ["before", "afterwards"]
    assert "[499,800 characters not shown]" in html
    assert len(html) < 50_000


@pytest.mark.parametrize(
    ("old", "new", "marks"),
    [
        ("Retry <3> times, then stop", "Retry <35> times, then stop", ["3", "35"]),
        ("Keep the queue", "Keep the queue & log", [" &amp; log"]),
        ("Keep the queue", "Something else entirely", []),
    ],
)
def test_a_diff_marks_the_words_that_changed(old, new, marks):
    assert re.findall("<mark>(.*?)</mark>", diff_view(diff_lines([old], [new]))) == marks


def test_files_are_listed_in_the_order_of_their_numbers(owner, root):
    names = ["notes.md", "sessions/2-b.md", "sessions/10-a.md"]
    ingested(root, numbered_sessions([11]) | {f".agents/backup/old/{name}": "Text.\n" for name in names})
    assert [file.path for file, _ in owner.get(WAVE).context["rows"]] == names
    listed = owner.get("/projects/shop/documents/?show=cold").context["documents"]
    assert [each.path for each in listed] == [f".agents/backup/old/{name}" for name in names]


def test_a_wave_leads_to_the_sessions_that_it_holds(owner, root):
    ingested(root, numbered_sessions([3]) | {".agents/backup/old/sessions/2-b.md": "# Session 2\n"})
    assert "sessions/?wave=old" in owner.get(WAVE).text
    assert [each.key for each in owner.get("/projects/shop/sessions/?wave=old").context["page"]] == ["2"]


def test_the_name_of_a_stored_file_is_a_link(owner, root):
    notes = "See `001-work.md`, [the index](INDEX.md), `gone.md` and [`INDEX.md`](https://example.org).\n"
    ingested(root, numbered_sessions([1]) | {".agents/notes.md": f"{notes}\n```\nINDEX.md\n```\n"})
    html = owner.get(document_url("shop", ".agents/notes.md")).text
    assert re.findall('class="mention" href="/projects/shop/documents/(.*?)"', html) == [
        ".agents/sessions/001-work.md",
        ".agents/INDEX.md",
    ]


def test_working_memory_keeps_code_as_code(owner, root):
    ingested(root, {"WORKING_MEMORY.md": "## Decisions\n- Use `<b>` and `id` in valid HTML, because `a|b`\n"})
    html = owner.get(document_url("shop", "WORKING_MEMORY.md")).text
    assert "Use <code>&lt;b&gt;</code> and <code>id</code> in valid HTML" in html
    assert "because <code>a|b</code>" in html


def test_working_memory_with_nothing_to_review_opens_to_be_read(owner, root):
    ingested(root, {"WORKING_MEMORY.md": "# Brief\n\nA shop.\n"})
    url = document_url("shop", "WORKING_MEMORY.md")
    assert [owner.get(url + query).context["view"] for query in ("", "?view=review")] == ["read", "review"]
