"""The real agent tools, each run with nothing of this machine's: no variable, no home and no network."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.support.programs import require_program, skip_missing

PROGRAMS = Path(__file__).parents[2] / ".venv/agent-tools/node_modules/.bin"
STAND_IN = Path(__file__).with_name("stand_in.py")


@cache
def namespace_command():
    """The prefix that gives a command a network of its own, where the system allows that."""
    prefix = ["unshare", "--map-root-user", "--net"]
    try:
        return [] if subprocess.run([*prefix, "true"], capture_output=True).returncode else prefix
    except OSError:
        return []


def strings_in(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)
    elif isinstance(value, str):
        yield value


@dataclass
class Session:
    requests: list
    output: str

    @property
    def prompts(self):
        """The text of each request in which the model could call tools."""
        working = (each for each in self.requests if each.get("tools") or "additional_tools" in str(each))
        return ["\n".join(strings_in(request)) for request in working]


class RealTool:
    def __init__(self, home):
        self.program = PROGRAMS / self.program_name
        self.path = os.pathsep.join([str(Path(require_program("node")).parent), os.defpath])
        if not self.program.exists():
            skip_missing(f"{self.program_name} is not installed: run scripts/setup --dev, with npm")
        self.home = home
        home.mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def environment(self, folder):
        places = dict.fromkeys(("HOME", "TMPDIR", "XDG_RUNTIME_DIR"), str(self.home))
        plain = {
            "PATH": self.path,
            "PWD": str(folder),
            "LANG": "C.UTF-8",
            "MEMORYHUB_EMBEDDING_MODEL": "none",
        }
        return places | plain | self.settings()

    def run(self, folder, *steps, env=None, arguments=None):
        """Start a session in which the model takes these steps, and then says that it is done."""
        plan = {
            "has_own_network": bool(namespace_command()),
            "port": self.port,
            "steps": steps,
            "command": [str(self.program), *(arguments or self.arguments)],
            "env": self.environment(folder) | (env or {}),
        }
        command = [*namespace_command(), sys.executable, STAND_IN]
        done = subprocess.run(
            command,
            input=json.dumps(plan),
            cwd=folder,
            env={"PATH": self.path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        record = json.loads(done.stdout)
        assert record["status"] == 0, record["output"]
        return Session(record["requests"], record["output"])

    def filling_the_context(self, step):
        """The step, with so many tokens reported that the tool compacts after it. Then the summary."""
        return [step | {"tokens": self.full_context}]


class ClaudeCode(RealTool):
    name, program_name = "claude-code", "claude"
    arguments = ("-p", "Go on.", "--allowedTools", "mcp__memoryhub", "EnterWorktree")
    full_context = 990_000

    def settings(self):
        off = ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")
        return {f"DISABLE_{name}": "1" for name in off} | {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(self.home),
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "made-up",
        }

    def call(self, tool, **given):
        return {"call": {"name": f"mcp__memoryhub__{tool}", "input": given}}

    def filling_the_context(self, step):
        # It asks for the summary with its tools on offer, so that takes a step too.
        return [*super().filling_the_context(step), {}]


class Codex(RealTool):
    name = program_name = "codex"
    arguments = ("exec", "--skip-git-repo-check", "--trust", "--dangerously-bypass-hook-trust", "Go on.")
    full_context = 900_000

    def settings(self):
        if not (config := self.home / ".codex/config.toml").exists():
            config.parent.mkdir()
            config.write_text(
                'model_provider = "stand_in"\ncheck_for_update_on_startup = false\n'
                # Else it starts work while a slow machine is still starting the server.
                "mcp_optional_startup_grace_ms = 60000\n"
                "analytics.enabled = false\nfeedback.enabled = false\n"
                f'[model_providers.stand_in]\nname = "stand-in"\nbase_url = "{self.url}/v1"\n'
                'env_key = "STAND_IN_KEY"\nwire_api = "responses"\n'
            )
        return {"STAND_IN_KEY": "made-up"}

    def call(self, tool, **given):
        script = f"text(await tools.mcp__memoryhub__{tool}({json.dumps(given)}))"
        return {"call": {"name": "exec", "input": f'// @exec: {{"yield_time_ms": 60000}}\n{script}'}}

    def listed_hooks(self, folder):
        """Ask Codex itself for the keys and hashes of the hooks that it finds."""
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
        question = {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}}
        command = [*namespace_command(), self.program, "app-server"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command, cwd=folder, env=self.environment(folder), text=True, **pipes
        ) as server:
            for message in (hello, {"method": "initialized"}, question):
                print(json.dumps(message), file=server.stdin, flush=True)
            answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
            server.stdin.close()
        return answer["result"]["data"][0]["hooks"]


class Opencode(RealTool):
    name = program_name = "opencode"
    arguments = ("run", "Go on.")
    full_context = 199_000

    def settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "made-up"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(
                {"model": "stand-in/model", "provider": {"stand-in": provider}}
            ),
            # Where there is a plugin, it waits until it has installed a package, or has failed to.
            "npm_config_offline": "true",
        }

    def call(self, tool, **given):
        return {"call": {"name": f"memoryhub_{tool}", "input": given}}


REAL_TOOLS = {tool.name: tool for tool in (ClaudeCode, Codex, Opencode)}
