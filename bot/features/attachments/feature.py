"""Registers the `read` and `write_file` tools."""

from bot.core import Core
from bot.features.attachments.read_tool import read_tool
from bot.features.attachments.write_tool import WRITE_FILE, AttachFiles, attach_files


async def register(core: Core) -> None:
    core.tools.add(read_tool(core.hooks), WRITE_FILE)
    core.handlers.on(AttachFiles, attach_files)
