"""Responses to interactions. They need only the token, so they also work after a restart."""

import asyncio
from typing import Any

import discord
import structlog
from discord.http import Route

from adapters.discord.api import UNKNOWN_MESSAGE, translated, unless_answered
from adapters.discord.outgoing import components, rendering
from bot.platform import Post, Refused, Unavailable

log = structlog.get_logger()

_ORIGINAL = "/messages/@original"
_LOADING = discord.MessageFlags(loading=True).value
_NO_EMBEDS = discord.MessageFlags(suppress_embeds=True).value
_EPHEMERAL = discord.MessageFlags(ephemeral=True).value


class InteractionReplies:
    """Acknowledges interactions, and sends the replies that only one person sees."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._deferring: dict[str, asyncio.Task[None]] = {}

    def defer(self, interaction: discord.Interaction) -> None:
        """Show the person "thinking". It runs beside the rest, since Discord allows three seconds."""
        self._deferring[interaction.token] = asyncio.create_task(self._defer(interaction))

    async def _defer(self, interaction: discord.Interaction) -> None:
        try:
            with translated(), unless_answered():
                await interaction.response.defer(ephemeral=True, thinking=True)
        except (Refused, Unavailable) as error:
            log.warning("discord.defer_failed", reason=str(error))
        finally:
            del self._deferring[interaction.token]

    async def deferred(self, token: str) -> None:
        deferring = self._deferring.get(token)
        if deferring:
            await asyncio.shield(deferring)

    async def whisper(self, post: Post) -> bool:
        """Show a post to the person alone. False if the token is no longer good."""
        body = _body(rendering.content(post)) | {"components": components.buttons(post).to_components()}
        try:
            if await self._thinking_in(post.reply_token):
                await self._request("PATCH", post.reply_token, _ORIGINAL, json=body | {"flags": _NO_EMBEDS})
            else:
                await self._request("POST", post.reply_token, json=body | {"flags": _NO_EMBEDS | _EPHEMERAL})
        except discord.HTTPException as error:
            if error.status in (401, 404):
                return False
            raise
        return True

    async def dismiss(self, token: str) -> None:
        await self.settle(token, "")

    async def settle(self, token: str, note: str, unless_in: int | None = None) -> None:
        """Replace "thinking" with a note, or take it away if the response is in the same channel for all to see."""
        if not token:
            return
        try:
            with translated():
                channel_id = await self._thinking_in(token)
                if channel_id is None:
                    return
                if channel_id == unless_in or not note:
                    await self._request("DELETE", token, _ORIGINAL)
                else:
                    await self._request("PATCH", token, _ORIGINAL, json=_body(note))
        except (Refused, Unavailable) as error:
            # The response itself is out, and raising would have it sent again.
            log.debug("discord.thinking_left", reason=str(error))

    async def _thinking_in(self, token: str) -> int | None:
        """The channel where "thinking" still shows. Once it has become a response, it must be left alone."""
        await self.deferred(token)
        try:
            original = await self._request("GET", token, _ORIGINAL)
        except discord.NotFound as error:
            if error.code == UNKNOWN_MESSAGE:
                return None
            raise
        if original.get("flags", 0) & _LOADING:
            return int(original["channel_id"])
        return None

    async def _request(self, method: str, token: str, path: str = "", **options: Any) -> Any:
        # discord.py offers these calls only on a live Interaction object.
        route = Route(
            method,
            "/webhooks/{webhook_id}/{webhook_token}" + path,
            webhook_id=self._client.application_id,
            webhook_token=token,
        )
        return await self._client.http.request(route, **options)


def _body(text: str) -> dict[str, Any]:
    return {"content": text, "allowed_mentions": discord.AllowedMentions.none().to_dict()}
