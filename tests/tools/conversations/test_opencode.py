import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memoryhub.tools.conversations.base import ShelfError
from memoryhub.tools.conversations.folding import INTERRUPTED, REFUSED, REWOUND
from memoryhub.tools.conversations.opencode import exporting
from memoryhub.tools.conversations.opencode.database import snapshot
from memoryhub.tools.conversations.opencode.shelf import OpencodeShelf
from tests.support.conversations import (
    Opencode2Conversation,
    OpencodeConversation,
    bytes_of,
    compact_json,
    contents_of,
    read_lines,
    said_in,
    shelf_in,
)


@pytest.fixture
def talk(home, repo):
    return OpencodeConversation(home, repo)


class Follower:
    """Reads on from its cursor, as the hub does."""

    def __init__(self, talk):
        self.talk, self.data, self.cursor = talk, b"", ""

    def read(self, pieces=None):
        for number, piece in enumerate(self.talk.found().logs()[0].read(self.cursor), 1):
            assert not piece.restarts and len(piece.data) <= exporting.PIECE_BYTES
            self.data, self.cursor = self.data + piece.data, piece.cursor
            if number == pieces:
                break
        return [turn.text for turn in read_lines("opencode", self.data)[0]]

    def restored(self):
        return json.loads(b"".join(OpencodeShelf.restored("", iter([self.data[:99], self.data[99:]]))))


@contextmanager
def running(path, *statements):
    """Another process has run these, and keeps the database open."""
    script = (
        "import sqlite3, sys; database = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
        "for each in sys.argv[2:]: database.execute(each).fetchall()\n"
        "print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, path, *statements]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        try:
            yield process
        finally:
            process.kill()


def test_words_are_given_once_they_are_final(talk):
    follower = Follower(
        talk.person("Go").message("assistant", {"type": "text", "text": "I w", "time": {"start": 1}})
    )
    assert follower.read() == ["Go"]
    talk.update(
        "part", talk.last, final := {"type": "text", "text": "I will.", "time": {"start": 1, "end": 2}}
    )
    assert follower.read() == ["Go", "I will."]
    call = {"type": "tool", "tool": "bash", "callID": "1"}
    talk.message("assistant", call | {"state": {"status": "pending", "input": {}}})
    for state in ({"status": "running"}, {"status": "error", "error": "No"}):
        follower.read()
        talk.update("part", talk.last, call | {"state": state | {"input": {"command": "ls"}}})
    talk.update("message", talk.last_message, {"role": "assistant", "error": {"name": "MessageAbortedError"}})
    assert follower.read() == ["Go", "I will.", "bash: ls", "No", INTERRUPTED]
    [part] = follower.restored()["messages"][1]["parts"]
    assert final.items() <= part.items()


def test_version_2_gives_words_once_they_are_final(home, repo):
    talk = Opencode2Conversation(home, repo).message("assistant", content=[{"type": "text", "text": "I w"}])
    follower = Follower(talk)
    assert follower.read() == []
    ended = {"content": [{"type": "text", "text": "I will."}], "error": {"type": "api", "message": "Quota"}}
    talk.update("session_message", talk.last, ended).message("synthetic", text="Not the person's")
    assert follower.read() == ["I will.", "Quota"]
    assert follower.restored()["info"]["location"] == {"directory": str(repo)}


def test_the_upgrade_to_version_2_repeats_nothing(talk, home, repo):
    follower = Follower(talk.person("One"))
    follower.read()
    later = Opencode2Conversation(home, repo, talk.key, talk.at)
    copy = {"id": talk.last_message, "type": "user", "seq": 0, "data": '{"text":"One, reworded"}'}
    later.insert("session_message", session_id=talk.key, **copy)
    assert later.person("Two") and follower.read() == ["One", "Two"]
    assert list(said_in(home, "opencode")) == [talk.key]


def test_a_change_within_one_millisecond_or_with_an_old_time_is_read(talk):
    follower = Follower(talk.person("One"))
    follower.read()
    talk.sql("UPDATE part SET data = replace(data, 'One', 'Two')")
    assert follower.read() == ["One", "Two"]
    talk.person("Imported", at=talk.at.replace(year=2024))
    assert follower.read()[-1] == "Imported"


def test_undone_messages_stay_in_the_log_but_are_not_restored(talk):
    follower = Follower(talk.person("One").person("Two"))
    follower.read()
    talk.sql("DELETE FROM message WHERE id = ?", talk.last_message)
    talk.sql("DELETE FROM part WHERE message_id = ?", talk.last_message)
    assert talk.person("Three") and follower.read() == ["One", "Two", REWOUND, "Three"]
    assert [each["parts"][0]["text"] for each in follower.restored()["messages"]] == ["One", "Three"]


def test_a_round_can_be_broken_off_after_any_piece(talk, monkeypatch):
    whole = bytes_of(talk.person("One " * 200).agent("Two").found().logs()[0])
    monkeypatch.setattr(exporting, "PIECE_BYTES", 100)
    follower = Follower(talk)
    for _ in range(len(whole) // 100 + 2):
        follower.read(pieces=1)
    assert follower.data == whole


@pytest.mark.parametrize("pieces", range(1, 12, 2))
def test_a_row_that_changes_in_the_middle_of_a_round_is_not_lost(talk, monkeypatch, pieces):
    part = talk.person("One " * 200).last
    monkeypatch.setattr(exporting, "PIECE_BYTES", 100)
    follower = Follower(talk)
    follower.read(pieces)
    talk.update("part", part, {"type": "text", "text": "Changed"}).agent("Two")
    assert follower.read()[-2:] == ["Changed", "Two"]
    assert [each["parts"][0]["text"] for each in follower.restored()["messages"]] == ["Changed", "Two"]


def test_rows_that_are_not_plain_json_are_kept_exactly(talk):
    odd = ['{"type": "text",\n"text": "Two"}', "{broken", b"\xff\0"]
    talk.person("One")
    for data in odd:
        talk.insert("part", session_id=talk.key, message_id=talk.last_message, data=data)
    rows = [json.loads(line)["row"] for line in bytes_of(talk.found().logs()[0]).splitlines()]
    assert [row["data"] for row in rows if "data" in row] == [*odd[:2], "\udcff\0"]
    assert talk.said() == [("person", "One"), ("person", "Two")]


def test_the_persons_words_are_told_from_the_machines(talk):
    added = {"type": "text", "text": "Called the Read tool", "synthetic": True}
    talk.message("user", added, {"type": "file", "mime": "image/png"}, {"type": "text", "text": '"See it"'})
    refusal = "The user rejected permission to use this specific tool call with the following feedback: No"
    talk.message("assistant", {"type": "reasoning", "text": "Hmm"}).tool("edit", error=refusal)
    talk.tool("question", {"questions": [{"question": "Which?"}]}, details={"answers": [["Oak", "Ash"]]})
    assert talk.said() == [
        *[("person", "[Image]"), ("person", "See it")],
        *[("action", "edit"), ("event", REFUSED), ("person", "No")],
        *[("agent", "Which?"), ("person", "Oak, Ash")],
    ]


def test_a_subagents_session_is_a_log_of_its_parent(talk, home, repo):
    child = OpencodeConversation(home, repo, parent=talk.person("Mine").key)
    orphan = OpencodeConversation(home, repo, parent="ses_gone").person("Its task")
    signature = talk.found().signature
    OpencodeConversation(home, repo, parent=child.key).person("Its task")
    assert said_in(home, "opencode") == {talk.key: [("person", "Mine")], orphan.key: []}
    assert talk.found().signature != signature
    assert [b"Its task" in bytes_of(log) for log in talk.found().logs()] == [False, False, True]


@pytest.mark.parametrize("state", ["running", "killed", "copied without its -shm"])
def test_what_is_only_in_the_write_ahead_log_is_read_without_a_trace(talk, home, state):
    talk.person("One")
    shelf = shelf_in(home, "opencode")
    stamp = shelf.stamp()
    with running(
        talk.path, f"UPDATE part SET data = '{compact_json({'type': 'text', 'text': 'Two'})}'"
    ) as tool:
        if state != "running":
            tool.kill()
            tool.wait()
        if state.startswith("copied"):
            os.unlink(f"{talk.path}-shm")
        before, changed = contents_of(home), shelf.stamp()
        assert talk.said() == [("person", "Two")]
        assert contents_of(home) == before and shelf.stamp() == changed != stamp


@pytest.mark.parametrize("mode", ["journal_mode = DELETE", "locking_mode = EXCLUSIVE"])
def test_a_locked_database_is_an_error(talk, home, mode):
    with (
        running(
            talk.path,
            f"PRAGMA {mode}",
            "BEGIN EXCLUSIVE",
            "DELETE FROM session",
            "COMMIT",
            "BEGIN EXCLUSIVE",
            "CREATE TABLE more (x)",
        ),
        pytest.raises(ShelfError, match="locked"),
    ):
        said_in(home, "opencode")


def test_a_database_that_changes_under_an_unlocked_reading_is_an_error(talk):
    os.utime(talk.path, (1, 1))
    with pytest.raises(ShelfError, match="changed while"), snapshot(talk.path):
        talk.person("One")


@pytest.mark.parametrize(
    "damage",
    [
        lambda talk: talk.path.write_bytes(b"Not a database" * 99),
        lambda talk: os.truncate(talk.path, 5_000),
        lambda talk: talk.path.unlink() or os.mkfifo(talk.path),
        lambda talk: talk.sql("ALTER TABLE session RENAME TO thread"),
    ],
    ids=["overwritten", "cut", "pipe", "unknown"],
)
def test_a_database_that_cannot_be_read_is_an_error(talk, home, damage):
    damage(talk.person("One"))
    with pytest.raises(ShelfError, match=r"opencode\.db"):
        said_in(home, "opencode")


def test_a_path_with_the_signs_of_an_address_is_a_path(talk, tmp_path):
    odd = shutil.move(talk.person("One").home, tmp_path / "a?b#c%20d")
    assert said_in(odd, "opencode") == {talk.key: [("person", "One")]}
