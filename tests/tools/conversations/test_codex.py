import json

import pytest

from memoryhub.core.packing import pack
from memoryhub.tools.conversations.folding import INTERRUPTED, REFUSED, REWOUND
from tests.support.conversations import CodexConversation, bytes_of, read_lines, said_in


@pytest.fixture
def talk(home, repo):
    return CodexConversation(home, repo)


def earlier_round(talk, words, reply):
    """As versions wrote it that had no ids for rounds, and no labels on messages."""
    talk.message("user", words).event("user_message", message=words)
    return talk.event("agent_message", message=reply).message("assistant", reply)


def test_what_the_machine_wrote_is_left_out(talk):
    talk.briefing("Our briefing").message("user", "Rules", "agents_md.instructions")
    talk.message("user", "# AGENTS.md instructions for /a\n\nRules")
    talk.message("user", "<environment_context>\n<cwd>/a</cwd>\n</environment_context>")
    talk.item("reasoning", summary=[{"text": "Hmm"}]).event("agent_reasoning", text="Hmm")
    assert (talk.said(), talk.reading().problem) == ([], "")
    earlier_round(talk, "One", "1").message("user", "Warning: use apply_patch").message(
        "assistant", "Summary"
    )
    assert talk.said() == [("person", "One"), ("agent", "1")]


def test_an_earlier_format_is_neither_doubled_nor_repeated_by_a_fork(talk, home, repo):
    earlier_round(earlier_round(talk, "yes", "Sure?"), "yes", "Sure?")
    fork = earlier_round(talk.fork(), "yes", "Sure?")
    second = earlier_round(fork.fork(), "yes", "Sure?")
    other = earlier_round(CodexConversation(home, repo), "yes", "Sure?")
    exchange = [("person", "yes"), ("agent", "Sure?")]
    assert talk.said() == exchange * 2
    assert fork.said() == second.said() == other.said() == exchange


def test_the_oldest_format_has_bare_items():
    records = [
        {"id": "1", "timestamp": "2025-06-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        *[{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "yes"}]}] * 2,
    ]
    turns, reading = read_lines("codex", "".join(json.dumps(each) + "\n" for each in records).encode())
    assert ([turn.text for turn in turns], reading.problem) == (["yes", "yes"], "")


def test_the_persons_words_are_found_wherever_they_are(talk):
    talk.person("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n")
    talk.event("user_message", message="See", images=["data:image/png;base64,AAAA"])
    talk.person("<my_tag>Mine</my_tag>")
    asked = {"questions": [{"id": "q", "question": "Which?", "options": [{"label": "Oak"}]}]}
    talk.item("function_call", name="request_user_input", arguments=json.dumps(asked), call_id="1")
    talk.item("function_call_output", call_id="1", output='{"answers":{"q":{"answers":["Ash"]}}}')
    talk.item("function_call_output", call_id="2", output="exec command rejected by user")
    talk.event("turn_aborted").event("thread_rolled_back", num_turns=1)
    assert talk.said() == [
        *[("person", "Fix it"), ("person", "[Image]\n\nSee"), ("person", "<my_tag>Mine</my_tag>")],
        *[("agent", "Which?\n- Oak"), ("person", "Ash")],
        *[("event", REFUSED), ("event", INTERRUPTED), ("event", REWOUND)],
    ]


def test_each_failure_is_told_once(talk):
    for _ in range(2):
        talk.event("exec_command_end", exit_code=2, aggregated_output="No\n")
        talk.item("function_call_output", output="Exit code: 2\nWall time: 0 seconds\nOutput:\nNo\n")
    talk.item("function_call_output", output='{"output":"Gone","metadata":{"exit_code":1}}')
    talk.tool("exec_command", output="Exit code: 3")
    talk.event("error", message="Quota").event("task_complete", error={"message": "Quota"})
    errors = [text for voice, text in talk.said() if voice == "error"]
    assert errors == ["Exit code 2\nNo", "Exit code 2\nNo", "Exit code 1\nGone", "Quota"]


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ('text(await tools.exec_command({cmd: "echo \\"a\\""}))', 'exec_command: echo "a"'),
        ('const p = "*** Begin Patch\\n*** Add File: a.py\\n+x"; tools.apply_patch(p)', "apply_patch: a.py"),
    ],
)
def test_a_script_is_folded_to_what_it_calls(talk, script, line):
    assert talk.item("custom_tool_call", name="exec", input=script).said() == [("action", line)]


def test_a_subagent_is_a_log_of_its_parent_and_says_nothing_without_it(talk, home, repo):
    child = CodexConversation(
        home, repo, source={"subagent": {"thread_spawn": {"parent_thread_id": talk.key}}}
    )
    signature = talk.person("Mine").found().signature
    child.write(talk.path.read_bytes()).person("Its task").agent("Its report")
    assert said_in(home, "codex") == {talk.key: [("person", "Mine")]}
    assert talk.found().signature != signature
    assert [bytes_of(log) for log in talk.found().logs()] == [talk.path.read_bytes(), child.path.read_bytes()]
    talk.delete()
    assert (child.said(), child.reading().problem) == ([], "")


def test_a_log_goes_on_after_it_is_archived_compressed_and_unpacked(talk, home, repo):
    def read_on(cursor):
        [log] = talk.found().logs()
        assert log.path.endswith(talk.path.name) and talk.found().working_folder() == str(repo)
        return list(log.read(cursor))

    [first] = talk.person("One") and read_on("")
    (archive := home / ".codex/archived_sessions").mkdir()
    talk.path = talk.path.rename(archive / talk.path.name)
    assert read_on(first.cursor) == []

    whole = talk.person("Two").path.read_bytes()
    (packed := talk.path.with_suffix(".jsonl.zst")).write_bytes(pack(whole))
    assert list(said_in(home, "codex")) == [talk.key]
    talk.delete()
    [second] = read_on(first.cursor)
    assert (first.data + second.data, second.restarts, read_on(second.cursor)) == (whole, False, [])

    packed.unlink()
    [third] = talk.write(whole).person("Three") and read_on(second.cursor)
    assert (whole + third.data, third.restarts) == (talk.path.read_bytes(), False)
