import os
import tracemalloc

import pytest

from memoryhub.core.packing import pack
from memoryhub.tools.conversations import files
from memoryhub.tools.conversations.base import PIECE_BYTES, ShelfError
from memoryhub.tools.conversations.files import read_file
from tests.support.conversations import ClaudeConversation, CodexConversation, bytes_of, shelf_in

TEXT = b"".join(b"line %d\n" % number for number in range(20_000))


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "talk.jsonl").write_bytes(TEXT)
    os.utime(path, (1, 1))
    return path


def read(path, cursor=""):
    return list(read_file(str(path), cursor))


def test_a_long_line_comes_in_pieces_and_can_be_taken_up_after_any(file):
    file.write_bytes(data := os.urandom(PIECE_BYTES).hex().encode() + b"\n")
    pieces = read(file)
    assert [len(piece.data) for piece in pieces] == [PIECE_BYTES, PIECE_BYTES, 1]
    assert b"".join(piece.data for piece in pieces) == data
    assert read(file, pieces[0].cursor) == pieces[1:]


def test_an_append_does_not_read_what_came_before(file, monkeypatch):
    cursor = read(file)[-1].cursor
    monkeypatch.setattr(files, "_checksum", lambda *_: pytest.fail("It read the whole file"))
    assert read(file, cursor) == []
    with file.open("ab") as growing:
        growing.write(b"half a li")
    assert [(piece.data, piece.restarts) for piece in read(file, cursor)] == [(b"half a li", False)]


@pytest.mark.parametrize(
    "after",
    [b"", TEXT[:-7], TEXT[7:] + b"much more\n", TEXT.replace(b"line 9999\n", b"LINE 9999\n")],
    ids=["emptied", "cut", "shifted", "edited"],
)
def test_a_rewritten_file_restarts_once(file, after):
    cursor = read(file)[-1].cursor
    file.write_bytes(after)
    [piece] = read(file, cursor)
    assert (piece.data, piece.restarts, read(file, piece.cursor)) == (after, True, [])


@pytest.mark.parametrize("word", [b"line", b"LINE"])
def test_a_replaced_file_is_compared_whole(file, word):
    cursor = read(file)[-1].cursor
    (new := file.with_name("new")).write_bytes(TEXT.replace(b"line 9999\n", word + b" 9999\n") + b"more\n")
    [piece] = read(new.replace(file), cursor)
    assert (piece.restarts, piece.data == b"more\n") == (word == b"LINE", word == b"line")


def test_a_cursor_that_makes_no_sense_restarts(file):
    assert [(piece.data, piece.restarts) for piece in read(file, "?")] == [(TEXT, True)]


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(__file__), lambda _: None]
)
def test_a_file_that_became_something_else_is_an_error(file, make):
    file.unlink()
    make(file)
    with pytest.raises(ShelfError, match=r"talk\.jsonl cannot be read"):
        read(file)


@pytest.mark.parametrize("packed", [pack(TEXT)[:-20], b"Not packed"], ids=["cut", "other"])
def test_a_damaged_compressed_file_is_an_error(tmp_path, packed):
    (path := tmp_path / "talk.jsonl.zst").write_bytes(packed)
    with pytest.raises(ShelfError, match="cannot be read"):
        read(path)


def test_a_compressed_file_is_not_unpacked_at_once(tmp_path):
    (path := tmp_path / "talk.jsonl.zst").write_bytes(pack(b"x" * PIECE_BYTES) * 12)
    tracemalloc.start()
    size = sum(len(piece.data) for piece in read_file(str(path), ""))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 12 * PIECE_BYTES and peak < 5 * PIECE_BYTES


@pytest.mark.parametrize("builder", [ClaudeConversation, CodexConversation])
def test_strange_neighbours_cost_nothing(builder, home, repo):
    talk = builder(home, repo).person("Hello")
    os.mkfifo(talk.path.with_name("rollout-pipe.jsonl"))
    talk.path.with_name("rollout-folder.jsonl").mkdir()
    talk.path.with_name("rollout-link.jsonl").symlink_to(__file__)
    talk.path.with_name("loop").symlink_to(home)
    talk.path.with_name(os.fsdecode(b"rollout-\xff\n.jsonl")).write_bytes(b"odd\n")
    found = {each.key: each for each in shelf_in(home, talk.tool_name).find()}
    assert found.pop(talk.key).working_folder() == str(repo)
    [(key, odd)] = found.items()
    assert (key + odd.logs()[0].path).isprintable() and bytes_of(odd.logs()[0]) == b"odd\n"


@pytest.mark.parametrize("builder", [ClaudeConversation, CodexConversation])
def test_a_folder_that_cannot_be_read_is_told_after_the_others(builder, home, repo, monkeypatch):
    def refusing(path, *how, real=os.open):
        if "-closed" in path:
            raise PermissionError(13, "Permission denied")
        return real(path, *how)

    talk = builder(home, repo).person("Hello")
    talk.path.parent.with_name("-closed").mkdir()
    # No mode keeps root out.
    monkeypatch.setattr(os, "open", refusing)
    found = shelf_in(home, talk.tool_name).find()
    assert next(found).key == talk.key
    with pytest.raises(ShelfError, match="Permission denied"):
        next(found)


@pytest.mark.parametrize("builder", [ClaudeConversation, CodexConversation])
def test_one_id_in_two_folders_loses_nothing(builder, home, repo):
    talk = builder(home, repo).person("One")
    (copy := talk.path.parent.with_name("zz") / talk.path.name).parent.mkdir()
    copy.write_bytes(talk.path.read_bytes())
    talk.person("Here").path = copy
    talk.person("There")
    found = list(shelf_in(home, talk.tool_name).find())
    assert sorted(each.key.partition("@")[:2] for each in found) == [(talk.key, ""), (talk.key, "@")]
    assert {b"There" in bytes_of(each.logs()[0]) for each in found} == {True, False}
