"""`help`."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.commands.parsing import meant, split
from bot.commands.receipt import Receipt
from bot.commands.registry import AsTool, ChatCommand, Effect, HelpGroup, action
from bot.conversation.about import TOPICS, help_line_for
from bot.conversation.warming import StartsSlowly
from bot.core import Core
from bot.events import Command, Message
from bot.runtime.jobs import JobContext

_QUESTIONS = ["- “What did we decide about the launch date?”", "- “What did I miss here since Monday?”"]
_REMINDER = "- “Remind me tomorrow at 9 to send the invoice.”"
THINGS_TO_ASK = "\n".join([*_QUESTIONS, _REMINDER])

# For Baton's own actions that name no group, by their first word.
_USUAL_GROUPS = {
    HelpGroup.FIND: ("ask", "search", "catchup", "why"),
    HelpGroup.WORK: ("threads",),
    HelpGroup.REMEMBER: ("remember", "memory", "forget", "profile", "skill"),
    HelpGroup.LATER: ("schedule", "watch"),
    HelpGroup.THREAD: ("delegate", "guide", "status", "stop", "handoff", "compress", "checkpoint", "rollback", "done"),
    HelpGroup.SETTINGS: ("mute", "answer", "allow", "connect", "model", "usage", "insights"),
}
_ONLY_IN_FULL_LIST = {"help", "ask", "approve", "deny", "subtask", "guide", "compress", "item", "wrong"}
_FOR_ADMINS = {"answer", "allow", "usage"}
_NEED_A_THREAD = {"why", "status", "stop", "handoff", "compress", "checkpoint", "rollback", "done", "subtask"}
_NEED_A_MODEL = {"delegate", "guide"}
_NEED_COLLEAGUES = {"mute", "answer", "allow", "connect", "post", "watch", "note", "share"}
_ABOUT = f"Show the asker what you can do, or how to set you up. The topic is one of: abilities, {', '.join(TOPICS)}."


@dataclass(frozen=True)
class Help:
    """Explains Baton, from the declarations of its actions and the texts in `about.py`."""

    core: Core

    @action("help", Effect.READS, jumps_queue=True)
    async def show(self, call: CommandCall, topic: str = "") -> Receipt:
        """Show what Baton can do."""
        commands = self.core.commands
        word = split(topic)[0]
        if word in TOPICS and word not in commands.by_name:
            return Receipt(TOPICS[word])
        if word == "all":
            return Receipt(self._everything(call))
        listed = commands.listed_under(split(meant(word, commands.by_name))[0]) if word else []
        if listed:
            return Receipt("\n".join(f"- {call.spelled(form.synopsis)}: {form.summary}." for form in listed))
        if word:
            raise call.unknown("command", word, "", "help")
        return Receipt(self._overview(call))

    @action("help about", Effect.SHOWS, is_listed=False, tool=AsTool("about_baton", _ABOUT, is_for_small_models=True))
    async def about(self, call: CommandCall, topic: str) -> Receipt:
        """Show a text about Baton. A small model only picks it, since it would retell the steps wrongly."""
        named = [text for name, text in TOPICS.items() if name in topic.casefold()]
        return Receipt(named[0] if named else self._overview(call))

    async def on_message(self, job: JobContext, message: Message) -> bool:
        """Answer a plain question about Baton itself with no model."""
        line = help_line_for(message.text)
        if not line or not message.to_baton or message.from_bot or message.schedule:
            return False
        await self.core.commands.run(job, Command(message.place, message.id, message.author, line), typed=message)
        return True

    def _overview(self, call: CommandCall) -> str:
        lines = [*self._invitation(call), ""]
        for group, commands in self._working(call).items():
            names = [call.spelled(word) for word in commands if word not in _ONLY_IN_FULL_LIST]
            if group is HelpGroup.REMEMBER and not _is_alone(call):
                names.insert(0, f"{self.core.settings.of(call.channel.id).pin_symbol} a message")
            if names:
                lines.append(f"- **{group}:** {', '.join(names)}")
        lines += [
            "",
            f"{call.spelled('help NAME')} explains a command, or one of these: {', '.join(TOPICS)}. "
            f"{call.spelled('help all')} lists every command.",
        ]
        platform = call.job.platform
        if platform.channel_prefix != platform.command_prefix:
            lines.append(
                f"Type `{platform.command_prefix}NAME` in my threads and DMs, and `{platform.channel_prefix}NAME` "
                "in a channel."
            )
        return "\n".join(lines)

    def _invitation(self, call: CommandCall) -> list[str]:
        lead = "**I'm Baton.** I answer from what your team has said, and name my sources."
        absence = self._absence(call)
        if absence:
            return [f"{lead} For now a question gets the best messages, quoted, since {absence}."]
        how = "Ask" if _is_alone(call) or call.channel.partner else "Mention me and ask"
        lines = [f"{lead} {how} in your own words:", *_QUESTIONS]
        is_off = "schedule" in self.core.settings.of(call.channel.id).tools_off
        if self.core.model.main(call.channel.id).can("tools") and not is_off:
            lines.append(_REMINDER)
        return lines

    def _everything(self, call: CommandCall) -> str:
        sections = []
        for group, commands in self._working(call).items():
            lines = [f"- {call.spelled(word)}: {command.summary}." for word, command in commands.items()]
            if lines:
                sections.append("\n".join([f"**{group}**", *lines]))
        return "\n\n".join(sections)

    def _working(self, call: CommandCall) -> dict[HelpGroup, dict[str, ChatCommand]]:
        """The commands that this person can use here and now, by group and first word."""
        left_out = self._left_out(call)
        switched_off = self.core.settings.of(call.channel.id).tools_off
        groups: dict[HelpGroup, dict[str, ChatCommand]] = {group: {} for group in HelpGroup}
        for word in self.core.commands.by_name:
            forms = self.core.commands.listed_under(word)
            if forms and word not in left_out and forms[0].switch not in switched_off:
                groups[_group_of(word, forms)][word] = forms[0]
        return groups

    def _left_out(self, call: CommandCall) -> set[str]:
        words: set[str] = set()
        if not call.person.is_admin:
            words |= _FOR_ADMINS
        if not (call.place.thread or call.channel.partner):
            words |= _NEED_A_THREAD
        if self._absence(call):
            words |= _NEED_A_MODEL
        if _is_alone(call):
            words |= _NEED_COLLEAGUES
        if call.job.platform.name != "discord":
            words.add("allow")
        if self.core.settings.mcp_port is None:
            words.add("connect")
        return words

    def _absence(self, call: CommandCall) -> str:
        provider = self.core.model.main(call.channel.id).provider
        return provider.absence if isinstance(provider, StartsSlowly) else ""


def _is_alone(call: CommandCall) -> bool:
    return call.job.platform.name == "terminal"


def _group_of(word: str, forms: Iterable[ChatCommand]) -> HelpGroup:
    declared = [form.group for form in forms if form.group]
    usual = [group for group, words in _USUAL_GROUPS.items() if word in words]
    return [*declared, *usual, HelpGroup.MORE][0]
