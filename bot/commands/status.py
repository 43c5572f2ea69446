"""`status`."""

from dataclasses import dataclass

from bot.commands.call import Call
from bot.sessions.prompting import Prompter
from bot.settings import Settings
from bot.text import plain
from storage.database import Database
from storage.places import Place, Visibility

MEMORY_READ = {
    Visibility.OPEN: "the workspace's memory and this channel's own. Pins here go to the workspace's",
    Visibility.PRIVATE: "the workspace's memory and this channel's own. Pins here stay here",
    Visibility.DIRECT: "the workspace's memory and this conversation's own. Pins here stay here",
    Visibility.EXTERNAL: "only this channel's own memory, since outsiders are present",
}


@dataclass(frozen=True)
class Status:
    db: Database
    prompter: Prompter
    settings: Settings

    async def line(self, place: Place) -> str:
        """For a status bar."""
        return ""

    async def show(self, call: Call) -> None:
        lines = []
        if thread := await self.db.read.threads.at(call.place):
            left = max(0, self.settings.of(thread.channel).handoff_messages - thread.context.messages)
            lines += [
                f"**{plain(thread.title)}** ({thread.state}, session {thread.session})",
                f"- Context: {thread.context.tokens:,} of {self.prompter.budget(thread.channel):,} tokens",
                f"- Messages until a handoff: {left}",
            ]
        await call.answer("\n".join([*lines, f"- I read {MEMORY_READ[call.channel.visibility]}."]))
