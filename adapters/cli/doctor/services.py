"""The doctor's checks of Slack and Discord. Neither opens an event stream or posts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from adapters.cli.doctor.result import CheckResult, failed, fine, note
from adapters.discord.invite import PERMISSIONS, invite_link
from bot.clock import Clock
from bot.errors import SetupError
from bot.platform import Platform, Refused, Unavailable
from bot.settings import Settings

PATIENCE_SECONDS = 10
_ADMINISTRATOR = 1 << 3
_NOT_SET_UP = "It is not set up. `baton init` walks through that."


@asynccontextmanager
async def _connected(platform: Platform, address: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await platform.connect()
            yield
    except (Unavailable, TimeoutError) as trouble:
        raise SetupError(f"{str(trouble) or 'No answer came'}. Check the network, any proxy and {address}.") from None
    finally:
        await platform.close()


async def slack(settings: Settings) -> CheckResult:
    if not settings.slack_bot_token:
        return note(_NOT_SET_UP)
    from adapters.slack.platform import SlackPlatform

    async with _connected(SlackPlatform(settings), "SLACK_API_URL"):
        is_invited = await _is_in_a_channel(settings.slack_bot_token.get_secret_value(), settings.slack_api_url)
    works = "Both tokens work, and Slack reports no missing scope."
    if not settings.slack_app_token:
        works = "The bot token works, and Slack reports no missing scope. Only an event can test the signing secret."
    if not is_invited:  # no failure, since DMs work
        return note(f"{works}\nBaton is in no channel, so it hears only DMs. Type /invite @Baton in a channel.")
    return fine(works)


async def _is_in_a_channel(token: str, url: str) -> bool:
    from adapters.slack.api import SlackApi

    api = SlackApi(token, url, Clock())
    try:
        kinds = "public_channel,private_channel"
        channels = api.pages("users.conversations", "channels", types=kinds, exclude_archived=True)
        return await anext(channels, None) is not None
    except Refused as refusal:
        raise SetupError(f"Baton's channels cannot be listed: {refusal}.") from None
    finally:
        await api.close()


async def discord(settings: Settings) -> CheckResult:
    if not settings.discord_token:
        return note(_NOT_SET_UP)
    from adapters.discord.api import translated
    from adapters.discord.platform import DiscordPlatform

    platform = DiscordPlatform(settings)
    servers = None
    async with _connected(platform, "DISCORD_API_URL"):
        application = platform.client.application
        with suppress(Refused), translated():
            servers = await platform.client.http.get_guilds(200, with_counts=False)
    flags = application.flags if application else None
    if not flags or not (flags.gateway_message_content or flags.gateway_message_content_limited):
        return failed(
            "The token works, but Baton may not read messages. Switch on Message Content Intent on the "
            "application's Bot page at https://discord.com/developers/applications."
        )
    link = invite_link(settings.discord_token.get_secret_value()) or "the link that `baton init` prints"
    if servers == []:
        return failed(f"The token works, but Baton is in no server. Add it with {link}")
    lacking = []
    for server in servers or ():
        granted = int(server.get("permissions", _ADMINISTRATOR))
        missing = [name for name, bit in PERMISSIONS.items() if not granted & (bit | _ADMINISTRATOR)]
        if missing:
            lacking.append(f"In {server['name']}, Baton's roles lack {', '.join(missing).replace('_', ' ')}.")
    if lacking:  # no failure, since a channel may grant what the server does not
        return note("\n".join([*lacking, f"Grant them in each channel, or add Baton again with {link}"]))
    if settings.discord_everyone_role and not (flags.gateway_guild_members or flags.gateway_guild_members_limited):
        return note(
            "Baton cannot tell who holds a role, so a channel that admits further roles reads only its own memory. "
            "Switch on Server Members Intent on the application's Bot page."
        )
    return fine("The token works, and Message Content Intent is on.")
