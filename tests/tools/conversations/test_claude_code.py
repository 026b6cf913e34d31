import os
import subprocess
import time
from datetime import UTC, datetime

import pytest

from memoryhub.tools.conversations.claude_code.folder_names import folder_name
from memoryhub.tools.conversations.folding import INTERRUPTED, REFUSED, REWOUND
from tests.projects import git
from tests.support.conversations import ClaudeConversation, bytes_of, shelf_in

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


@pytest.fixture
def talk(home, repo):
    return ClaudeConversation(home, repo)


@pytest.fixture
def shelf(home):
    return shelf_in(home, "claude-code")


def text(words):
    return {"type": "text", "text": words}


def test_what_the_machine_wrote_is_left_out(talk):
    talk.briefing("Our briefing").person("A skill's text", isMeta=True)
    talk.person("<local-command-stdout>Done</local-command-stdout>")
    talk.person("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>")
    talk.person("<task-notification>Done</task-notification>\nRead the output file.")
    talk.person("From another agent", origin={"kind": "peer"}).person("A subagent's task", isSidechain=True)
    talk.agent([{"type": "thinking", "thinking": "Hmm"}])
    talk.entry("assistant", message={"model": "<synthetic>", "content": [text("No response requested.")]})
    talk.record({"type": "api-request-blob", "message": {"role": "user", "content": "A repeat"}})
    talk.record({"message": {"role": "user", "content": "A repeat"}, "type": "api-request-blob"})
    talk.entry("attachment", attachment={"type": "queued_command", "prompt": "x", "commandMode": "task"})
    assert (talk.said(), talk.reading().problem) == ([], "")


def test_the_persons_words_are_found_wherever_they_are(talk):
    image = {"type": "image", "source": {"data": "AAAA"}}
    talk.person([text("<ide_selection>code</ide_selection>"), image, text("Fix this")])
    talk.person("<system-reminder>\nx\n</system-reminder>\nWhat is a <system-reminder>y</system-reminder>?")
    talk.person("<command-name>/review</command-name>\n<command-args>only\nthe doors</command-args>")
    talk.person("<command-message>clear</command-message><command-name>/clear</command-name>")
    talk.person("<bash-input>ls</bash-input>")
    talk.entry(
        "attachment", attachment={"type": "queued_command", "prompt": "And tabs", "commandMode": "prompt"}
    )
    talk.tool("Edit", error=REFUSAL + "To tell you how to proceed, the user said:\nNot that file")
    talk.tool("Edit", error=REFUSAL + "STOP.").person([text("[Request interrupted by user for tool use]")])
    asked = {"questions": [{"question": "Which?", "options": [{"label": "Oak"}, {"label": "Ash"}]}]}
    talk.tool("AskUserQuestion", asked, output="x" * 20_000, details={"answers": {"Which?": "Neither"}})
    talk.tool("Read", details={"answers": {"Not a question": "Nobody's"}})
    talk.person([{"tool_use_id": "1", "type": "tool_result", "content": "x" * 20_000}, text("Go on")])
    assert talk.said() == [
        ("person", "[Image]\n\nFix this"),
        ("person", "What is a <system-reminder>y</system-reminder>?"),
        ("person", "/review only\nthe doors"),
        ("action", "/clear"),
        ("action", "Shell: ls"),
        ("person", "And tabs"),
        *[("action", "Edit"), ("event", REFUSED), ("person", "Not that file")],
        *[("action", "Edit"), ("event", REFUSED), ("event", INTERRUPTED)],
        *[("agent", "Which?\n- Oak\n- Ash"), ("person", "Neither")],
        *[("action", "Read"), ("person", "Go on")],
    ]


def test_unknown_blocks_and_pasted_markup_cost_no_words(talk):
    talk.person([{"type": "sound"}, None, {"type": "text", "text": 3}, text("<channel>\nNews\n</channel>")])
    talk.agent([{"type": "fallback", "to": "another-model"}])
    assert (talk.said(), talk.reading().problem) == ([("person", "<channel>\nNews\n</channel>")], "")
    assert talk.person([{"type": "speech", "words": "Not shown"}]).reading().problem


def test_an_original_comes_before_its_fork_though_it_went_on_later(talk, shelf):
    if subprocess.run(["stat", "--format=%W", talk.path], capture_output=True).stdout.strip() in (b"", b"0"):
        pytest.skip("This file system keeps no time of birth")
    talk.at = datetime.now(UTC)
    time.sleep(0.05)  # The system's clock for files moves in ticks.
    fork = talk.person("One").fork()
    talk.person("Two").person("Three")
    assert [found.key for found in shelf.find()] == [talk.key, fork.key]


def test_a_worktree_has_the_auto_memory_of_its_repository(talk, shelf, repo, tmp_path):
    git(repo, "init", "--quiet")
    git(repo, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    talk.person("Hello").auto_memory("MEMORY.md", "- a")
    assert list(shelf.personal_files(tmp_path / "tree")) == ["auto-memory/MEMORY.md"]


def test_errors_and_plans_are_kept(talk):
    talk.tool("Bash", error="Failed\n" + "x" * 20_000).agent("API Error: 529", isApiErrorMessage=True)
    for attempt in (1, 2, 3):
        talk.entry("system", subtype="api_error", error={"message": "Overloaded"}, retryAttempt=attempt)
    talk.tool("ExitPlanMode", {"plan": "# Plan\n\nOil them."})
    assert talk.said()[1:] == [
        ("error", "Failed\n…"),
        ("error", "API Error: 529"),
        ("error", "API error: Overloaded"),
        ("agent", "# Plan\n\nOil them."),
    ]


@pytest.mark.parametrize("back_to", [0, 1], ids=["the reply", "the record after it"])
def test_a_rewind_is_an_event(talk, back_to):
    points = [talk.person("One").agent("1").last, talk.entry("system", subtype="turn_duration").last]
    talk.person("Two").agent("2").last = points[back_to]
    talk.person("Three").write(talk.path.read_bytes())
    assert [words for _, words in talk.said()] == ["One", "1", "Two", "2", REWOUND, "Three"]


def test_the_persons_title_outlasts_the_tools(talk):
    assert talk.record({"type": "ai-title", "aiTitle": "Guess"}).reading().title == "Guess"
    assert talk.title("Mine").record({"type": "ai-title", "aiTitle": "Later"}).reading().title == "Mine"


def test_words_beside_a_huge_image_are_read(talk):
    talk.person([{"type": "image", "source": {"data": "A" * 9_000_000}}, text('See "this" 🎉')])
    assert talk.said() == [("person", '[Image]\n\nSee "this" 🎉')]


def test_what_belongs_to_a_conversation_is_among_its_logs(talk, shelf):
    talk.person("Hello").side_file("subagents/agent-1.jsonl", "{}\n")
    before = shelf.stamp(), talk.found().signature
    talk.side_file("subagents/agent-1.jsonl", "{}\n{}\n").side_file("tool-results/1.txt", "Long")
    os.mkfifo(talk.folder / talk.key / "pipe")
    assert shelf.stamp() != before[0] and talk.found().signature != before[1]
    logs = talk.found().logs()
    assert len({log.name for log in logs}) == 3
    assert all((shelf.place / log.path).read_bytes() == bytes_of(log) for log in logs)


def test_the_folder_is_where_it_began_unless_it_was_moved(talk, repo, tmp_path):
    talk.person('Set "cwd":"/elsewhere" ' + "x" * 100_000).cwd = str(tmp_path / "moved")
    assert talk.person("Later").found().working_folder() == str(repo)
    talk.folder.rename(talk.folder.with_name(folder_name(talk.cwd)))
    assert talk.found().working_folder() == talk.cwd


def test_without_a_known_record_the_folders_name_tells_if_it_can(home, tmp_path):
    (tmp_path / "a-b").mkdir()
    talk = ClaudeConversation(home, tmp_path / "a-b").record({"v": 9, "body": "Hello"})
    assert talk.found().working_folder() == talk.cwd
    (tmp_path / "a/b").mkdir(parents=True)
    assert talk.found().working_folder() is None


def test_personal_files(talk, shelf, repo):
    stamp = shelf.stamp()
    talk.auto_memory("MEMORY.md", "- a").auto_memory("team/doors.md", "b").auto_memory(".lock", "")
    (talk.folder / "memory/out.md").symlink_to(__file__)
    (repo / "CLAUDE.local.md").write_text("Mine")
    assert {name: path.read_text() for name, path in shelf.personal_files(repo).items()} == {
        "CLAUDE.local.md": "Mine",
        "auto-memory/MEMORY.md": "- a",
        "auto-memory/team/doors.md": "b",
    }
    assert len({stamp, shelf.stamp(), talk.auto_memory("team/doors.md", "bc") and shelf.stamp()}) == 3


def test_auto_memory_is_not_given_to_a_path_spelt_alike(home, shelf, tmp_path):
    ClaudeConversation(home, tmp_path / "a/b").person("Hello").auto_memory("MEMORY.md", "- a")
    assert shelf.personal_files(tmp_path / "a/b") and not shelf.personal_files(tmp_path / "a-b")


def test_auto_memory_of_a_long_path(home, shelf, tmp_path):
    root = tmp_path / ("x" * 200) / "🎉"
    talk = ClaudeConversation(home, tmp_path / "short")
    talk.cwd = str(root)
    talk.person("Hello").auto_memory("MEMORY.md", "- a")
    talk.folder.rename(talk.folder.with_name(folder_name(talk.cwd)[:200] + "-1z"))
    assert shelf.personal_files(root) and not shelf.personal_files(root.with_name("other"))
