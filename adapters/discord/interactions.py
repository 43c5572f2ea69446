"""Slash commands, the context menu, buttons and forms, each turned into a `Command`."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import discord
import structlog
from discord import app_commands

from adapters.discord.api import translated, unless_answered
from adapters.discord.direct_messages import DirectMessages
from adapters.discord.ordering import EventOrdering
from adapters.discord.outgoing import components
from adapters.discord.outgoing.components import Action
from adapters.discord.outgoing.interaction_replies import InteractionReplies
from adapters.discord.outgoing.rendering import shorten
from adapters.discord.translation import place_in
from adapters.discord.visibility import Audiences
from bot.events import Command
from bot.platform import CommandSpec, Intake, Refused, Unavailable
from storage.places import Place

log = structlog.get_logger()

_FORM_SECONDS = 2  # a form must be the first response, so it cannot be deferred
_FAILED = "Baton could not take that in. Please try again."
_LEFT = "That belongs to a server that you and Baton no longer share."


class Interactions:
    """Turns Discord's interactions into commands for the core."""

    def __init__(
        self,
        *,
        client: discord.Client,
        audiences: Audiences,
        direct: DirectMessages,
        replies: InteractionReplies,
        relay: EventOrdering,
        intake: Intake,
    ) -> None:
        self._client = client
        self._audiences = audiences
        self._direct = direct
        self._replies = replies
        self._relay = relay
        self._intake = intake

    async def listen(self, commands: Sequence[CommandSpec]) -> None:
        """Start taking interactions, and tell Discord which commands there are."""
        self._client.add_dynamic_items(components.ActionButton)
        self._client.event(self.on_press)
        self._client.event(self.on_interaction)
        tree = app_commands.CommandTree(
            self._client,
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )
        for spec in commands:
            tree.add_command(self._slash_command(spec))
        tree.add_command(app_commands.ContextMenu(name="Remember this", callback=self._remember))
        tree.add_command(self._server_command())
        try:
            with translated():
                await tree.sync()
        except (Refused, Unavailable) as error:
            # Mentions work regardless, and so do the commands of the last start.
            log.warning("discord.commands_not_synced", reason=str(error))

    def _slash_command(self, spec: CommandSpec) -> app_commands.Command[Any, ..., None]:
        async def bare(interaction: discord.Interaction) -> None:
            await self._submit(interaction, spec.name)

        async def required(interaction: discord.Interaction, text: str) -> None:
            await self._submit(interaction, f"{spec.name} {text}".strip())

        async def optional(interaction: discord.Interaction, text: str = "") -> None:
            await required(interaction, text)

        callback: Any = bare
        if spec.usage:
            describe = app_commands.describe(text=shorten(spec.usage, 100))
            callback = describe(optional) if spec.usage.startswith("[") else describe(required)
        return app_commands.Command(name=spec.name, description=spec.summary, callback=callback)

    def _server_command(self) -> app_commands.Command[Any, ..., None]:
        @app_commands.command(description="Pick the server that your DMs with Baton belong to")
        @app_commands.allowed_contexts(guilds=False, dms=True, private_channels=False)
        async def server(interaction: discord.Interaction) -> None:
            self._replies.defer(interaction)
            channel_id = _channel_id(interaction)
            ask = partial(self._direct.ask, interaction.user.id, channel_id, str(interaction.id))
            asked = await self._relay.run(channel_id, ask)
            await self._replies.settle(interaction.token, _FAILED, unless_in=channel_id if asked else None)

        return server

    async def _remember(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await self._submit(interaction, "remember", target=message.id)

    async def on_press(self, interaction: discord.Interaction, action: Action) -> None:
        if action.kind == components.PICK_SERVER:
            await self._pick(interaction, action.workspace)
        elif action.kind == components.OPEN_FORM:
            await self._open_form(interaction, action)
        else:
            await self._submit(interaction, action.command, action.workspace)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self._audiences.meet(interaction.user)
        if interaction.type is not discord.InteractionType.modal_submit:
            return
        action = Action.parse(interaction.custom_id or "")
        if action:
            values = tuple(components.submitted(interaction.data))
            await self._submit(interaction, action.command, action.workspace, values=values)

    async def _open_form(self, interaction: discord.Interaction, action: Action) -> None:
        user_id = interaction.user.id
        try:
            async with asyncio.timeout(_FORM_SECONDS):
                form = None
                if interaction.guild_id or await self._direct.is_member(action.workspace, user_id):
                    form = await self._intake.form(_place(interaction, action.workspace), str(user_id), action.command)
        except Exception:
            log.exception("discord.form_failed")
            with unless_answered():
                await interaction.response.send_message(_FAILED, ephemeral=True)
            return
        if form:
            with unless_answered():
                await interaction.response.send_modal(components.modal(form, action))
        else:
            await self._submit(interaction, action.command, action.workspace)

    async def _pick(self, interaction: discord.Interaction, workspace: str) -> None:
        self._replies.defer(interaction)

        async def step() -> None:
            note = _LEFT
            guild = await self._direct.server_of(workspace, interaction.user.id)
            if guild:
                await self._direct.pick(interaction.user.id, _place(interaction, workspace))
                note = f"This conversation now belongs to **{discord.utils.escape_markdown(guild.name)}**."
            await self._replies.settle(interaction.token, note)

        if not await self._relay.run(_channel_id(interaction), step):
            await self._replies.settle(interaction.token, _FAILED)

    async def _submit(
        self,
        interaction: discord.Interaction,
        line: str,
        workspace: str = "",
        *,
        values: tuple[str, ...] = (),
        target: int | None = None,
    ) -> None:
        self._replies.defer(interaction)
        user_id = interaction.user.id
        place = _place(interaction, workspace, target)
        command = Command(
            place=place,
            id=str(interaction.id),
            user=str(user_id),
            line=line,
            values=values,
            message=str(target or ""),
            reply_token=interaction.token,
        )

        async def step() -> None:
            await self._replies.deferred(interaction.token)  # another process may respond, and could not wait for it
            if not place.workspace:
                await self._direct.accept(command, user_id)
            elif interaction.guild_id or await self._direct.is_member(workspace, user_id):
                await self._intake.accept(command)
            else:
                await self._replies.settle(interaction.token, _LEFT)

        if not await self._relay.run(_channel_id(interaction), step):
            await self._replies.settle(interaction.token, _FAILED)


def _channel_id(interaction: discord.Interaction) -> int:
    assert interaction.channel_id, "only a ping comes from no channel"
    return interaction.channel_id


def _place(interaction: discord.Interaction, workspace: str, root: int | None = None) -> Place:
    """The place of an interaction.

    `workspace` counts only in a DM. A button on an inline reply or on an opener belongs to that thread.
    """
    message = interaction.message
    if message and not message.flags.ephemeral:
        if message.flags.has_thread:
            root = message.id
        elif message.reference:
            root = message.reference.message_id
    return place_in(str(interaction.guild_id or workspace), interaction.channel, _channel_id(interaction), root)
