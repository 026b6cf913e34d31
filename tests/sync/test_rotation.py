"""`sync --rotate`, with a hub that fails, a client that is killed and an agent that writes."""

import itertools
import shutil

import pytest

from memoryhub.archive.models import Checkout, Project, Role, Rotation
from memoryhub.archive.projects import register_folder
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core.errors import HubDownError
from memoryhub.rotation import rotating
from memoryhub.rotation.result import Request
from memoryhub.sync.client import upkeep
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.state import FolderState
from tests.faults import Kill, Killed, leftovers, watch
from tests.projects import contents, numbered_sessions, rotate_checkout, warnings_of, write

DUE, WAVE = numbered_sessions(range(1, 21)), "Y2026-sessions-001-010"


@pytest.fixture
def rotated(transactional_db, tmp_path):
    """The folder as the hub's own `rotate` leaves it."""
    root = write(tmp_path / "local", DUE)
    assert rotate_checkout(register_folder(root)).wave == WAVE
    return contents(root)


def assert_rotated_once(root, rotated):
    checkout = Checkout.objects.get(path=root)
    assert contents(root) == rotated
    assert not leftovers(root)
    assert {one.path: one.blob.content for one in checkout.documents.filter(absence="")} == rotated
    assert [(wave.name, wave.origin) for wave in checkout.project.waves.all()] == [(WAVE, "rotation")]
    assert [(one.trigger, one.who) for one in checkout.rotations.all()] == [("cadence", "ana (laptop)")]
    assert warnings_of(checkout) == []
    assert not verify_project(checkout.project).findings


def test_it_gives_the_bytes_of_a_local_rotation_and_shows_in_the_history(ana, rotated):
    root = write(ana.home / "shop", DUE)
    assert not ana.sync(root).rotated
    assert ana.sync(root, rotate=True).wave == WAVE
    assert ana.sync(root, rotate=True).reason == "not due"
    assert_rotated_once(root, rotated)
    project = Project.objects.get(slug="shop")
    assert set(project.sessions.filter(tier="cold").values_list("number", flat=True)) == set(range(1, 11))
    local, synced = (set(one.files.values_list("path", "before", "after")) for one in Rotation.objects.all())
    assert local == synced


def test_it_follows_the_projects_policy_and_pause(ana, ben):
    ana.sync(root := ana.clone(DUE))
    assert "primary" in ben.join(Role.CURATOR).sync(spare := ben.clone(DUE), rotate=True).reason
    assert "primary" in ben.sync(spare, rotate=True, now=True, is_named=False).reason
    Project.objects.update(auto_rotate=False, window=5)
    assert ana.sync(root, rotate=True).reason == "rotation is paused"
    write(root, {".git/MERGE_HEAD": ""})
    assert ana.sync(root, rotate=True, now=True).reason == "a git merge is in progress"
    (root / ".git/MERGE_HEAD").unlink()
    assert ana.sync(root, rotate=True, now=True).wave == "Y2026-sessions-001-015"


def test_a_ledger_with_a_conflict_is_stored_and_not_rotated(ana):
    root = ana.clone({**DUE, ".agents/INDEX.md": DUE[".agents/INDEX.md"] + "<<<<<<< ours\n"})
    result = ana.sync(root, rotate=True, fails=True)
    assert "merge conflict" in result.error
    assert (result.changed, result.rotated) == (len(DUE), False)


@pytest.mark.parametrize("answer_is_lost", [False, True])
def test_a_hub_that_goes_down_at_any_request_loses_nothing(ana, rotated, monkeypatch, answer_is_lost):
    post = Connection.post
    for at in itertools.count():
        root, requests = write(ana.home / f"shop{at}", DUE), itertools.count()

        def failing(*given, at=at, requests=requests):
            if next(requests) != at:
                return post(*given)
            if answer_is_lost:
                post(*given)
            raise HubDownError("down")

        with monkeypatch.context() as patch:
            patch.setattr(Connection, "post", failing)
            [result] = upkeep.sync_folders(
                ana.connection, [upkeep.SyncRequest(root, Request(), may_create=True)]
            )
        if not result.error:
            break
        # An offer, an upload and an offer come before the hub's confirmation.
        assert result.rotated == (at > 2)
        assert contents(root) == (rotated if result.rotated else contents(write(ana.home / "before", DUE)))
        ana.sync(root, rotate=True)
        assert_rotated_once(root, rotated)
    assert at == 6


def test_a_kill_while_it_writes_is_finished_by_the_next_run(ana, rotated):
    """The write protocol's own tests try every operation. Here it is each phase, and the hand-over."""
    ana.sync(root := write(ana.home / "counted", DUE))
    with watch() as operations:
        ana.sync(root, rotate=True)
    names = [" ".join(path.name for path in operation.paths) for operation in operations]
    verdict = max(at for at, name in enumerate(names) if name == "journal.draft journal.json")
    cleared = names.index("journal.json", verdict)
    for at in (verdict // 3, verdict - 20, verdict, verdict + 4, cleared, cleared + 1):
        ana.sync(root := write(ana.home / f"shop{at}", DUE))
        with watch(Kill(), at), pytest.raises(Killed):
            ana.sync(root, rotate=True)
        ana.sync(root, rotate=True)
        assert_rotated_once(root, rotated)


def test_what_an_agent_writes_after_the_confirmation_is_sent_before_it_moves(ana, monkeypatch):
    root, plan = ana.clone(DUE), rotating.UnitRotation._read_as_stored
    late = {".agents/sessions/001-work.md": "# Session 1\n\nA late thought.\n"}
    held_before_moving = []

    def after_a_write(*given, **options):
        held_before_moving.append(Project.objects.get().documents.get(path__in=late).blob.content.decode())
        if len(held_before_moving) == 1:
            write(root, late)
        return plan(*given, **options)

    monkeypatch.setattr(rotating.UnitRotation, "_read_as_stored", after_a_write)
    assert ana.sync(root, rotate=True).rotated
    assert held_before_moving[-1] == (root / f".agents/backup/{WAVE}/sessions/001-work.md").read_text()
    assert "A late thought" in held_before_moving[-1]


@pytest.mark.parametrize("lose", ["the wave", "the state"])
def test_a_rotation_that_was_not_yet_reported_survives_losing(ana, monkeypatch, lose):
    ana.sync(root := ana.clone(DUE))
    carry_out = rotating.apply_edits

    def then_fail(*given, **options):
        carry_out(*given, **options)
        raise HubDownError("down")

    with monkeypatch.context() as patch:
        patch.setattr(rotating, "apply_edits", then_fail)
        ana.sync(root, rotate=True, fails=True)
    write(root, {".agents/INDEX.md": "# Rewritten since\n"})
    if lose == "the wave":
        shutil.rmtree(root / ".agents/backup")
    else:
        FolderState.load(ana.connection.url, root).forget()
    ana.sync(root)
    wave = Project.objects.get().waves.get()
    assert wave.origin == ("rotation" if lose == "the wave" else "adopted")
    assert wave.files.get(path="INDEX.md").blob.content.decode() == DUE[".agents/INDEX.md"]
