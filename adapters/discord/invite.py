"""The link that adds Baton to a server. It imports no SDK, so that `baton init` starts fast."""

import base64

PERMISSIONS = {
    "add_reactions": 1 << 6,
    "view_channel": 1 << 10,
    "send_messages": 1 << 11,
    "attach_files": 1 << 15,
    "read_message_history": 1 << 16,
    "create_public_threads": 1 << 35,
    "send_messages_in_threads": 1 << 38,
}


def invite_link(token: str) -> str | None:
    """The link that adds the bot to a server, or None if this is no bot token.

    A token's first part is the bot's id, which its application shares.
    """
    parts = token.strip().split(".")
    try:
        application = base64.urlsafe_b64decode(parts[0] + "==")
    except ValueError:
        return None
    if len(parts) != 3 or not application.isdigit():
        return None
    return (
        f"https://discord.com/oauth2/authorize?client_id={application.decode()}"
        f"&scope=bot+applications.commands&permissions={sum(PERMISSIONS.values())}"
    )
