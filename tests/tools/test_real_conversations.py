"""A real tool's conversations, from its hooks into the hub and back to its next session."""

import time

import pytest

from memoryhub.tools.registry import TOOLS
from tests.projects import git, write
from tests.support.conversations import tool_environment
from tests.tools.conftest import query


@pytest.mark.parametrize("name", TOOLS)
def test_the_hooks_keep_what_was_said_and_the_next_session_finds_it(hub, start, tmp_path, name):
    tool, root = start(name), write(tmp_path / "shop", {"AGENTS.md": "# Shop\n\n- Oil the hinges.\n"})
    git(root, "init", "--quiet")
    hub.run("remember", "Number the invoices.", "--project", root)
    hub.run("connect", name, root)
    hub.run("ingest", root, "--conversations", env=tool_environment(tool.home))

    said = "The zeppelin leaks at the seam."
    first = tool.run(root, arguments=[said if each == "Go on." else each for each in tool.arguments])
    assert "Number the invoices." in first.prompts[0]
    while not query(
        hub, "SELECT 1 FROM archive_conversation WHERE turns > 1"
    ):  # the hook may outlive the tool
        time.sleep(0.1)
    for loaded in ("invoices", "hinges"):
        assert not hub.json("search", loaded, "--exact", "--kind", "conversation")["results"]

    asked, answered = tool.run(root, tool.call("memory_search", query="zeppelin")).prompts[:2]
    assert (said in asked, said in answered) == (False, True)
