import shutil
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.archive.ingest import ingest_checkout, try_ingest
from memoryhub.archive.models import Blob, ColdWave, Document, Revision
from memoryhub.archive.reading import shown_lines
from memoryhub.core import limits
from memoryhub.core.checksums import format_checksums
from memoryhub.core.text import sha256
from memoryhub.folders import snapshot
from tests.core.made_up_secrets import made_up_secrets
from tests.projects import commit_all, contents, git, ingested, numbered_sessions, warnings_of, write

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"
WAVE = ".agents/backup/Y2026-sessions-001-002"


def history(path):
    revisions = Revision.objects.filter(document__path=path).order_by("id")
    return [(each.cause, each.blob and each.blob.content) for each in revisions]


def test_bytes_are_stored_exactly_and_the_folder_is_left_alone(tmp_path):
    files = {
        LOG: b"\xef\xbb\xbfcaf\xc3\xa9\r\nno final newline",
        "memory/2026-03-14.md": b"fine\ncaf\xe9\x00\x1b\n",
        "memory/notes d'été.md": "é".encode("utf-16"),
        "memory/empty.md": b"",
    }
    checkout = ingested(tmp_path, files)
    assert not ingest_checkout(checkout)
    assert {each.path: each.blob.content for each in Document.objects.all()} == files == contents(tmp_path)
    assert Revision.objects.count() == 4
    assert "memory/2026-03-14.md:2" in warnings_of(checkout)[0]


def test_an_idle_ingest_reads_no_file_and_writes_no_row(tmp_path, monkeypatch, django_assert_max_num_queries):
    write(tmp_path, numbered_sessions(range(1, 30)))
    time.sleep(0.05)  # past the clock tick in which a second write could hide
    checkout = ingested(tmp_path)
    monkeypatch.setattr(snapshot, "read_file", pytest.fail)
    with django_assert_max_num_queries(3) as captured:
        assert not ingest_checkout(checkout)
    assert all(query["sql"].startswith("SELECT") for query in captured)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    checkout = ingested(tmp_path, {LOG: "A"})
    for text in "BCD":
        ingested(tmp_path, {LOG: text})
    assert checkout.documents.get().revisions.count() == 4


def test_an_overwritten_log_keeps_both_versions_and_is_flagged(tmp_path):
    ingested(tmp_path, {LOG: "- A\n- B\n"})
    checkout = ingested(tmp_path, {LOG: "- C, which is longer than both\n"})
    assert history(LOG) == [("found", b"- A\n- B\n"), ("edit", b"- C, which is longer than both\n")]
    assert Revision.objects.first().shrank
    assert warnings_of(checkout) == [
        f"Shrank or was overwritten; the earlier text is kept as a revision: {LOG}. "
        "Restore or dismiss on the Losses page, or with `memoryhub losses`"
    ]


def test_an_append_or_new_line_ends_are_no_shrink(tmp_path):
    for text in ("- A\r\n", "- A\n", "- A\n- A\n- B\n"):
        ingested(tmp_path, {LOG: text})
    assert not Revision.objects.filter(shrank=True)


def test_deleted_files_are_missing_until_they_come_back(tmp_path):
    logs = {f"memory/2026-03-{day:02}.md": f"day {day}" for day in range(1, 24)}
    ingested(tmp_path, {"MEMORY.md": "kept", **logs})
    shutil.rmtree(tmp_path / "memory")
    checkout = ingested(tmp_path)
    assert {
        each.path: each.blob.content.decode() for each in Document.objects.filter(absence="deleted")
    } == logs
    assert warnings_of(checkout)[0].startswith("23 files missing")
    assert checkout.project.sessions.count() == 23
    assert warnings_of(ingested(tmp_path, logs)) == []


def test_a_renamed_file_is_not_missing(tmp_path):
    ingested(tmp_path, {LOG: "text"})
    (tmp_path / LOG).rename(tmp_path / "memory/2026-03-13-api.md")
    assert warnings_of(ingested(tmp_path)) == []
    assert Document.objects.get(path=LOG).absence == "moved"


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unmounted_root_is_an_error_and_nothing_goes_missing(
    tmp_path, tmp_path_factory, mount_point_stays
):
    checkout = ingested(tmp_path / "app", {LOG: "text"})
    (tmp_path / "app").rename(away := tmp_path_factory.mktemp("disk") / "app")
    if mount_point_stays:
        (tmp_path / "app").mkdir()
    result = try_ingest(checkout)
    assert str(tmp_path / "app") in result.error
    assert Document.objects.get().absence == ""

    away.rename(tmp_path / "app")
    assert ingested(tmp_path / "app").error == ""


def test_a_file_that_outgrows_the_limit_is_skipped_not_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    ingested(tmp_path, {LOG: "small"})
    checkout = ingested(tmp_path, {LOG: "small no longer", "MEMORY.md": "new"})
    assert checkout.skipped == [LOG]
    assert sorted(Document.objects.values_list("path", "absence")) == [("MEMORY.md", ""), (LOG, "")]


def test_a_branch_switch_is_neither_an_edit_nor_a_loss(tmp_path):
    commit_all(write(tmp_path, {LOG: "- A\n"}))
    git(tmp_path, "switch", "-c", "feature")
    commit_all(write(tmp_path, {LOG: "- A\n- B\n- C\n", "memory/2026-03-14.md": "more"}))
    ingested(tmp_path)
    git(tmp_path, "switch", "main")
    checkout = ingested(tmp_path)

    assert warnings_of(checkout) == []
    assert Document.objects.get(path="memory/2026-03-14.md").absence == "branch"
    newest = Revision.objects.filter(document__path=LOG).first()
    assert (newest.cause, newest.branch, newest.commit) == (
        "branch",
        "main",
        git(tmp_path, "rev-parse", "HEAD"),
    )


def test_logs_age_from_hot_to_warm_in_the_projects_time_zone(tmp_path, monkeypatch):
    project = ingested(tmp_path, {"MEMORY.md": ""}).project
    project.time_zone = "Asia/Shanghai"
    project.save()
    days = [project.today() - timedelta(days=age) for age in range(3)]
    ingested(tmp_path, {f"memory/{day}.md": str(day) for day in days})
    assert list(project.sessions.values_list("tier", flat=True)) == ["hot", "hot", "warm"]

    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    ingested(tmp_path)
    assert list(project.sessions.values_list("tier", flat=True)) == ["hot", "warm", "warm"]
    assert Document.objects.filter(kind="log", tier="hot").get().day == days[0]


def test_a_secret_is_masked_and_flagged_and_its_bytes_stay(tmp_path):
    key = made_up_secrets()["anthropic"][1]
    checkout = ingested(tmp_path, {LOG: f"# Deployed with {key}\n"})
    blob = Blob.objects.get()
    assert key.encode() in blob.content
    assert key not in "".join(shown_lines(blob)) + checkout.project.sessions.get().title
    assert f"{LOG}:1" in warnings_of(checkout)[0]


def test_a_wave_is_adopted_whole_and_its_first_seal_is_kept(tmp_path):
    ingested(tmp_path, {f"{WAVE}/001-a.md": "first", f"{WAVE}/art/chart.png": b"\x89PNG\xff"})
    checkout = ingested(tmp_path, {f"{WAVE}/001-a.md": "edited"})
    sealed = {file.path: file.blob.content for file in ColdWave.objects.get().files.all()}
    assert sealed == {"001-a.md": b"first", "art/chart.png": b"\x89PNG\xff"}
    assert warnings_of(checkout) == [
        "The wave Y2026-sessions-001-002 has changed on disk since it was sealed. "
        "`verify` says how, and an admin can repair it or accept it"
    ]


def test_another_branchs_wave_of_the_same_name_waits_for_an_admin(tmp_path):
    commit_all(write(tmp_path, {".agents/INDEX.md": ""}))
    for branch in ("one", "two"):
        git(tmp_path, "switch", "-c", branch, "main")
        checksums = format_checksums({"001-a.md": sha256(branch.encode())})
        commit_all(write(tmp_path, {f"{WAVE}/001-a.md": branch, f"{WAVE}/SHA256SUMS": checksums}))
        assert len(warnings_of(ingested(tmp_path))) == (branch == "two")
    assert [wave.branch for wave in ColdWave.objects.all()] == ["one"]


def test_a_rotation_made_elsewhere_is_no_loss(tmp_path):
    before = numbered_sessions([1, 2, 3])
    ingested(tmp_path, before)
    shutil.rmtree(tmp_path / ".agents/sessions")
    wave = {path.replace(".agents", WAVE): text for path, text in before.items() if "003" not in path}
    checkout = ingested(tmp_path, {**wave, **numbered_sessions([3])})

    assert warnings_of(checkout) == []
    assert history(".agents/sessions/001-work.md")[-1] == ("rotation", None)
    assert dict(checkout.project.sessions.values_list("key", "tier")) == {
        "1": "cold",
        "2": "cold",
        "3": "hot",
    }
