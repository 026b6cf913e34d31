"""Serves the tools over standard input and output."""

import logging
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from memoryhub import __version__
from memoryhub.agents.calls import folder_of_call
from memoryhub.agents.mcp.requests import MendedInput
from memoryhub.agents.mcp.size import clipped
from memoryhub.agents.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from memoryhub.agents.target import Target
from memoryhub.core.errors import UsageError
from memoryhub.core.full_disk import explain
from memoryhub.tools.registry import running_tool

logger = logging.getLogger(__name__)


def serve(target: Target) -> None:
    server = _build_server(target)

    async def run() -> None:
        # While it serves, the SDK sends whatever else is printed to standard error.
        async with stdio_server(anyio.wrap_file(MendedInput())) as (read, write):
            await server.run(read, write, server.create_initialization_options())

    anyio.run(run)


def _build_server(target: Target) -> Server[Any]:
    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # Django refuses to reach the database from a coroutine.
        text, is_error = await anyio.to_thread.run_sync(_call, target, params)
        content = types.TextContent(type="text", text=clipped(text))
        return types.CallToolResult(content=[content], is_error=is_error)

    return Server(
        "memoryhub",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _describe(name: str, tool: Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
        ),
    )


def _call(target: Target, params: types.CallToolRequestParams) -> tuple[str, bool]:
    name, given = params.name, params.arguments or {}
    try:
        if tool := running_tool():
            target = target.following(folder_of_call(tool.call_id(params.meta or {})))
        if name not in TOOLS:
            raise UsageError(f"There is no such tool. The tools are: {', '.join(TOOLS)}.")
        return TOOLS[name].call(target, given), False
    except Exception as error:
        if known := explain(error):
            return str(known), True
        logger.exception("%s failed", name)
        return (
            "memoryhub met an error that it did not expect. The server's standard error has the details.",
            True,
        )
