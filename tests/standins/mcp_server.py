"""A real MCP server: `mcp_server.py NOTES` on stdio, or with `http` or `sse` on a free port, which it prints."""

import asyncio
import os
import socket
import sys
import time
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes", log_level="CRITICAL")
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)


@reads
def variable(name: str) -> str:
    print("looked up", name, file=sys.stderr, flush=True)
    return f"{name}={os.environ.get(name)}"


@reads
def flood() -> str:
    return "word " * 10_000_000


@reads
def fail() -> str:
    raise ValueError("no such note")


@reads
async def hang() -> str:
    await asyncio.Event().wait()


@reads
def die() -> str:
    os._exit(1)


def append(text):
    with Path(sys.argv[1]).open("a") as notes:
        notes.write(text + "\n")


@server.tool()
async def write(text: str) -> str:
    append(text)
    if text == "slow":
        await asyncio.Event().wait()
    while text == "wait" and "go" not in Path(sys.argv[1]).read_text():
        time.sleep(0.02)  # noqa: ASYNC251 (the whole server waits, as one that takes a request at a time)
    return "stored as note 41"


if __name__ == "__main__":
    if sys.argv[2:]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        app = server.sse_app() if sys.argv[2] == "sse" else server.streamable_http_app()
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
    else:
        server.run()
