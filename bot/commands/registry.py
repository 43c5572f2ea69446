"""The one declaration of each action, and the way from a command line to its handler.

Chat, the model's tools, the command line, help and the audit all read these declarations.
"""

import inspect
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import partial
from types import MethodType
from typing import Any, TypedDict, Unpack

from bot.commands.arguments import Argument, arguments_of, read_arguments
from bot.commands.call import CommandCall
from bot.commands.description import Description, as_quote
from bot.commands.parsing import meant, split, typed_command
from bot.commands.receipt import NO_REPLY, Receipt
from bot.errors import SetupError, UsageError
from bot.events import Command, Message
from bot.platform import CommandSpec, Form, HasHome, Post, Refused
from bot.runtime.access import Access
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.lanes import APOLOGY
from bot.text.strings import nearest
from storage.audit import AuditEvent
from storage.places import Place

_NAME = re.compile("[a-z]{1,32}(?: [a-z]{1,32})?")

Handler = Callable[..., Awaitable[Receipt]]
FormMaker = Callable[[Place, str, str], Awaitable[Form | None]]  # from the place, the user's id and the text


class Effect(Enum):
    """What an action does. It decides whether the model may run it, when, and with whose consent."""

    READS = auto()  # the model gets the reply
    SHOWS = auto()  # only people get the reply, since a turn could not record where its text comes from
    CHANGES = auto()  # it runs at once, and its receipt has Undo
    SETS_TASK = auto()  # a change that makes Baton act later, with nobody there
    CHANGES_THREAD = auto()  # it runs after the answer, since the turn holds the thread until then
    NEEDS_APPROVAL = auto()  # it cannot be undone, or is itself a person's consent


class HelpGroup(StrEnum):
    """What people want to do, as `help` groups the actions."""

    FIND = "Find out"
    WORK = "See where the work stands"
    REMEMBER = "Keep facts"
    LATER = "Be reminded, or tell others"
    THREAD = "Work in a long thread"
    SETTINGS = "Adjust Baton"
    MORE = "More"


@dataclass(frozen=True)
class AsTool:
    """Offers an action to the model as a tool of its own, with the handler's arguments."""

    name: str
    description: str
    brief: str = ""  # the description that a small model gets
    is_for_small_models: bool = False  # others compose a line for the `command` tool


@dataclass(frozen=True, slots=True)
class ChatCommand(CommandSpec):
    """An action that people can type or press, on every platform. `action` makes one from a typed function."""

    # It returns a receipt, or has ended the job itself, as by `call.answer`. It raises `UsageError` to refuse.
    run: Callable[..., Awaitable[Receipt | None]]
    form: FormMaker | None = None
    jumps_queue: bool = False  # it runs at once, beside an answer in progress
    effect: Effect = Effect.NEEDS_APPROVAL
    aliases: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    switch: str = ""  # its name in the `tools_off` setting
    status: str = ""  # follows Baton's name while the model runs it
    is_private: bool = False  # only the person sees its replies, refusals too
    is_listed: bool = True  # False for what only buttons run
    is_hinted: bool = False  # the description of the `command` tool names it
    instead: str = ""  # the model may not run it, and is told this
    tool: AsTool | None = None
    group: HelpGroup | None = None  # in `help`. A plugin's action that names none is under "More"
    # Takes what `run` takes. An action whose words can reach another place needs it, to say who will read them.
    describe: Callable[..., Awaitable[Description]] | None = None

    @property
    def synopsis(self) -> str:
        """The name with its arguments, such as "memory edit NUMBER TEXT"."""
        return f"{self.name} {self.usage}".strip()

    def __get__(self, instance: object, owner: type) -> "ChatCommand":
        """Bind a method's handler to its object, as Python does for a plain method."""
        if instance is None:
            return self
        form = self.form and MethodType(self.form, instance)
        describe = self.describe and MethodType(self.describe, instance)
        return replace(self, run=MethodType(self.run, instance), form=form, describe=describe)


class ActionOptions(TypedDict, total=False):
    """The fields of a `ChatCommand` that `action` passes on."""

    form: Callable[..., Awaitable[Form | None]]
    jumps_queue: bool
    aliases: tuple[str, ...]
    switch: str
    status: str
    is_private: bool
    is_listed: bool
    is_hinted: bool
    instead: str
    tool: AsTool
    group: HelpGroup
    describe: Callable[..., Awaitable[Description]]


def action(
    name: str, effect: Effect = Effect.NEEDS_APPROVAL, **options: Unpack[ActionOptions]
) -> Callable[[Handler], ChatCommand]:
    """Declare a function or a method as an action, under a name of one or two words.

    The parameters after `call` are its arguments, and the first line of its docstring is its help.
    """

    def declare(handler: Handler) -> ChatCommand:
        arguments = arguments_of(handler)
        usage = " ".join(argument.usage for argument in arguments)
        summary = (inspect.getdoc(handler) or name).partition("\n")[0].removesuffix(".")
        return ChatCommand(name, usage, summary, handler, effect=effect, arguments=arguments, **options)

    return declare


def actions_of(*holders: object) -> list[ChatCommand]:
    """The actions that are methods of these objects, in the order of their declarations."""
    return [
        getattr(holder, name)
        for holder in holders
        for name, value in vars(type(holder)).items()
        if isinstance(value, ChatCommand)
    ]


@dataclass(frozen=True)
class Invocation:
    """An action with the values of its arguments."""

    command: ChatCommand
    values: dict[str, Any]
    text: str  # the same, as they are typed

    @property
    def line(self) -> str:
        return f"{self.command.name} {self.text}".strip()


class CommandRegistry:
    """Holds every action, finds the one that a line means, and runs it for whoever may."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.actions: list[ChatCommand] = []
        self.by_name: dict[str, CommandSpec] = {}  # one for each first word, as menus show them

    def add(self, *commands: ChatCommand) -> None:
        """Add actions. Those that share a first word must come in one call."""
        groups: dict[str, list[ChatCommand]] = {}
        for command in commands:
            groups.setdefault(split(command.name)[0], []).append(command)
        for word, group in groups.items():
            if word in self.by_name or not all(_NAME.fullmatch(command.name) for command in group):
                raise SetupError(
                    f"A command cannot be called “{group[0].name}”: the name is taken, or is not 1 to 32 small letters."
                )
            self.by_name[word] = _menu_entry(word, group)
        self.actions += commands

    def listed_under(self, word: str) -> list[ChatCommand]:
        return [command for command in self.actions if command.is_listed and split(command.name)[0] == word]

    def line_in(self, message: Message) -> str | None:
        """The command line that a message holds, if any. A newcomer's bare "help" counts too."""
        if message.to_baton and message.text.strip(" ?!.").casefold() == "help":
            return "help"
        return typed_command(message.text, self.by_name)

    def jumps_queue(self, event: Message | Command) -> bool:
        line = event.line if isinstance(event, Command) else typed_command(event.text, self.by_name)
        return any(match.command.jumps_queue for match in self._named_by(line or ""))

    def resolve(self, call: CommandCall) -> Invocation:
        """The action that a call's line means: the one with the longest name whose arguments fit the rest."""
        event = call.command
        line = event.line or "help"
        matches = self._named_by(line)
        if not matches:
            word = split(line)[0]
            raise call.unknown("command", word, meant(word, self.by_name), "help")
        if any(" " in match.name and match.needs_arguments for match in matches):
            matches = [match for match in matches if " " in match.name]  # or `skill save` would show a skill "save"
        for match in matches:
            text = match.text
            if len(event.values) == 1 and match.command.arguments:  # a form's one field is the last argument
                text = f"{text} {event.values[0]}".strip()
            values = _values(match.command, text, is_shortcut=bool(event.message))
            if values is not None:
                return Invocation(match.command, values, text)
        closest = [match for match in matches if match.name == matches[0].name]
        if closest[0].text and not any(match.command.arguments for match in closest):
            return Invocation(closest[0].command, {}, closest[0].text)  # it takes whatever follows, as in `stop now`
        raise self._misfit(call, closest)

    async def run(self, job: JobContext, event: Command, typed: Message | None = None) -> None:
        """Run a command that a person typed or pressed, and post its receipt or why it was refused."""
        call = await self.call_for(job, event, typed)
        refusal = await self.access.refusal(event.place, event.user)
        if refusal:
            if event.line.startswith("memory home") and isinstance(job.platform, HasHome):
                with suppress(Refused):  # or the platform would go on showing their last page
                    await job.platform.show_home(call.reply("", private=True), 1)
            await job.finish(None if event.unasked else call.reply(refusal, private=True))
            return
        is_private = typed is None
        try:
            invocation = self.resolve(call)
            is_private = is_private or invocation.command.is_private
            await self.perform(call, invocation, partial(_post_receipt, call))
        except UsageError as error:
            await job.finish(call.reply(str(error), private=is_private))

    async def call_for(self, job: JobContext, event: Command, typed: Message | None) -> CommandCall:
        directory = self.access.directory
        workspace = event.place.workspace
        return CommandCall(
            job=job,
            command=event,
            channel=await directory.channel(workspace, event.place.channel),
            text=await directory.with_names(workspace, split(event.line)[1]),
            person=await directory.person(workspace, event.user),
            typed=typed,
        )

    async def perform(
        self,
        call: CommandCall,
        invocation: Invocation,
        deliver: Callable[[Commit, Receipt], Awaitable[None]] | None = None,
    ) -> Receipt:
        """Run an action. Its changes, its line in the audit and whatever `deliver` adds make one commit.

        Every way in ends here. The caller has checked that this person may use Baton.
        """
        command = invocation.command
        self.require_switched_on(command, call.place.channel)
        values = await self._with_names(call, invocation)
        async with call.commit:
            receipt = await command.run(call, **values)
            if receipt is None:
                async with call.job.db.write() as tx:
                    await tx.audit.add_new(_audit_event(call, invocation))
                return NO_REPLY
            receipt = _settled(receipt, call, command)
            commit = await call.begin()
            await commit.tx.audit.add_new(_audit_event(call, invocation))
            if deliver:
                await deliver(commit, receipt)
        return receipt

    async def describe(self, call: CommandCall, invocation: Invocation) -> Description:
        """Say what an action would do. By default that is its summary, with each argument by name."""
        command = invocation.command
        values = await self._with_names(call, invocation)
        if command.describe:
            return await command.describe(call, **values)
        lines = [f"{command.summary}."]
        for name, value in values.items():
            shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            if value:
                lines += [f"{name.replace('_', ' ').capitalize()}:", as_quote(shown), ""]
        if not command.arguments and invocation.text:  # its handler reads the text by itself
            lines.append(as_quote(invocation.text))
        return Description("\n".join(lines).strip())

    def require_switched_on(self, command: ChatCommand, channel: str) -> None:
        if command.switch in self.access.settings.of(channel).tools_off:
            raise UsageError(f"`{command.name}` is switched off in this channel.")

    async def give_up(self, job: JobContext, event: Command) -> None:
        await job.finish(Post(event.place, APOLOGY, only_for=event.user, reply_token=event.reply_token))

    async def form(self, place: Place, user: str, line: str) -> Form | None:
        """The form that a button opens, if its action has one and this person may use it."""
        for match in self._named_by(line):
            if match.command.form and not await self.access.refusal(place, user):
                return await match.command.form(place, user, match.text)
        return None

    def _named_by(self, line: str) -> list["_Match"]:
        """The actions whose name or alias starts a line, those of two words first."""
        first, after_first = split(line)
        second, after_second = split(after_first)
        return [
            _Match(command, name, text)
            for name, text in ((f"{first} {second}", after_second), (first, after_first))
            for command in self.actions
            if name == command.name or name in command.aliases
        ]

    def _misfit(self, call: CommandCall, matches: list["_Match"]) -> UsageError:
        """The error for a line whose text fits none of the actions that have its name."""
        name = matches[0].name
        text = matches[0].text
        verbs = [split(command.name)[1] for command in self.listed_under(name) if " " in command.name]
        takes_text = any(argument.kind is str for match in matches for argument in match.command.arguments)
        if verbs and text and not takes_text:
            word = split(text)[0]
            guess = nearest(word, verbs)
            return call.unknown(f"{name} command", word, guess and f"{name} {guess}", f"help {name}")
        forms = " or ".join(call.spelled(match.command.synopsis) for match in matches)
        return UsageError(f"Type it like this: {forms}" if text else f"That needs more: {forms}")

    async def _with_names(self, call: CommandCall, invocation: Invocation) -> dict[str, Any]:
        values = dict(invocation.values)
        for argument in invocation.command.arguments:
            if argument.kind is str and argument.name in values and not argument.keeps_mentions:
                values[argument.name] = await self.access.directory.with_names(
                    call.place.workspace, values[argument.name]
                )
        return values


@dataclass(frozen=True)
class _Match:
    command: ChatCommand
    name: str  # as the line has it
    text: str  # what follows that

    @property
    def needs_arguments(self) -> bool:
        return any(argument.is_required for argument in self.command.arguments)


def _values(command: ChatCommand, text: str, is_shortcut: bool) -> dict[str, Any] | None:
    """The values of a command's arguments, or None if the text does not fit them."""
    if is_shortcut and not text:  # the message that it was used on stands for the text
        return {argument.name: "" for argument in command.arguments if argument.kind is str}
    if not text and command.usage and not command.usage.startswith("["):
        return None
    return read_arguments(command.arguments, text)


def _menu_entry(word: str, group: list[ChatCommand]) -> CommandSpec:
    if len(group) == 1:
        return CommandSpec(word, group[0].synopsis.removeprefix(word).strip(), group[0].summary)
    forms = [command.synopsis.removeprefix(word).strip() for command in group if command.is_listed]
    usage = " | ".join(form.replace("[", "").replace("]", "") for form in forms if form)
    works_bare = any(
        word in (command.name, *command.aliases) and _values(command, "", is_shortcut=False) is not None
        for command in group
    )
    return CommandSpec(word, f"[{usage}]" if works_bare else usage, group[0].summary)


def _settled(receipt: Receipt, call: CommandCall, command: ChatCommand) -> Receipt:
    """The receipt, with what its handler left open decided."""
    has_begun = call.commit.opened is not None
    is_private = receipt.is_private
    if is_private is None:
        is_private = command.is_private or (call.typed is None and not has_begun)
    return replace(receipt, is_private=is_private, has_changed=receipt.has_changed and has_begun)


def receipt_as_post(call: CommandCall, receipt: Receipt) -> Post:
    return call.reply(receipt.text, bool(receipt.is_private), receipt.items, receipt.all_buttons)


async def _post_receipt(call: CommandCall, commit: Commit, receipt: Receipt) -> None:
    if receipt.text:
        commit.post(receipt_as_post(call, receipt))


def _audit_event(call: CommandCall, invocation: Invocation) -> AuditEvent:
    """The audit's record of an action: its name and numbers.

    Text is left out, so that the audit holds nobody's words.
    """
    words = ["command", invocation.command.name]
    for argument in invocation.command.arguments:
        if argument.kind is not str and argument.name in invocation.values:
            value = invocation.values[argument.name]
            words += map(str, value if isinstance(value, list) else [value])
    place = call.place
    return AuditEvent(
        workspace=place.workspace,
        channel=place.channel,
        person=call.person.id,
        time=call.job.now(),
        action=" ".join(words),
        key=f"{place.workspace}/{place.channel}/{call.command.id}",
    )
