"""What the real tools write, and whether they take it back."""

import shutil

import pytest

from memoryhub.tools.conversations.folding import COMPACTED
from tests.projects import git, write
from tests.support.conversations import bytes_of, contents_of, read_lines, said_in, shelf_in
from tests.tools.real import REAL_TOOLS
from tests.tools.stand_in import ANSWER

FIRST, SECOND, THIRD = "Mend the greenhouse door.", "Now the gate.", "And the fence."


def shell(name, command):
    calls = {
        "claude-code": {"name": "Bash", "input": {"command": command}},
        "codex": {"name": "exec", "input": f'text(await tools.exec_command({{cmd: "{command}"}}))'},
        "opencode": {"name": "bash", "input": {"command": command, "description": "Run"}},
    }
    return {"call": calls[name]}


def saying(name, words, key=None):
    """The arguments that start a conversation, or go on with one."""
    if name == "claude-code":
        return ("-p", words, *(["--resume", key] if key else []), "--allowedTools", "Bash")
    if name == "codex":
        return ("exec", "--skip-git-repo-check", "--trust", *(["resume", key] if key else []), words)
    return ("run", *(["--session", key] if key else []), words)


@pytest.mark.parametrize("name", REAL_TOOLS)
def test_a_conversation_is_read_as_it_grows_and_is_resumed_after_a_restore(name, repo, start, tmp_path):
    git(write(repo, {"AGENTS.md": "Oil the hinges.\n"}), "init", "--quiet")
    tool = start(name)
    steps = [shell(name, "echo hello"), *tool.filling_the_context(shell(name, "ls /nowhere"))]
    tool.run(repo, *steps, arguments=saying(name, FIRST))
    shelf = shelf_in(tool.home, name)
    [found] = shelf.find()
    pieces = list(found.logs()[0].read(""))

    tool.run(repo, arguments=saying(name, SECOND, found.key))
    before = contents_of(tool.home)
    [grown] = shelf.find()
    main, *others = grown.logs()
    pieces += main.read(pieces[-1].cursor)
    assert (grown.key, grown.working_folder()) == (found.key, str(repo))
    assert grown.signature != found.signature and not any(piece.restarts for piece in pieces)
    assert contents_of(tool.home) == before

    turns, reading = read_lines(name, kept := b"".join(piece.data for piece in pieces))
    said = [(turn.voice.name.lower(), turn.text) for turn in turns]
    assert said[:1] + said[4:] == [
        *[("person", FIRST), ("event", COMPACTED), ("agent", ANSWER)],
        *[("person", SECOND), ("agent", ANSWER)],
    ]
    assert [(voice, text.partition(": ")[2]) for voice, text in said[1:3]] == [
        ("action", "echo hello"),
        ("action", "ls /nowhere"),
    ]
    assert said[3][0] == "error" and "No such file" in said[3][1]
    assert not reading.problem and all(turn.at for turn in turns)

    records = {main.path: kept} | {log.path: bytes_of(log) for log in others}
    shutil.rmtree(tool.home)
    tool = start(name)
    tool.settings()
    folder = tmp_path if name == "opencode" else shelf.place
    for path, data in records.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(b"".join(shelf.restored(path, iter([data]))))
    if name == "opencode":
        tool.run(repo, arguments=("import", str(folder / main.path)))
    assert SECOND in tool.run(repo, arguments=saying(name, THIRD, found.key)).prompts[0]
    assert said_in(tool.home, name) == {found.key: [*said, ("person", THIRD), ("agent", ANSWER)]}
