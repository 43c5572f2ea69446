"""The ids and names of a workspace, its channels and its people, for the names in the settings."""

from adapters.slack.api import SlackApi
from bot.platform import Named


async def named(api: SlackApi, kind: Named) -> list[tuple[str, str]]:
    """Look up ids by name. Slack has no search by name for bots, so this lists them all."""
    if kind == "workspace":
        identity = await api.call("auth.test")
        return [(identity["team_id"], identity.get("team", ""))]
    if kind == "channel":
        pages = api.pages(
            "conversations.list", "channels", types="public_channel,private_channel", exclude_archived=True
        )
        return [(page["id"], page.get("name", "")) async for page in pages]
    found = []
    async for user in api.pages("users.list", "members"):
        if not (user.get("deleted") or user.get("is_bot")):
            names = user.get("name"), user.get("real_name"), (user.get("profile") or {}).get("display_name")
            found += [(user["id"], name) for name in names if name]
    return found
