"""Links to messages. They are made from ids alone, so the command line needs no connection for them."""

import re
from dataclasses import replace

from storage.places import IMPORTED, Place


def slack_link(place: Place, message_id: str, site: str = "https://slack.com") -> str:
    """The link to a Slack message. Slack's own site sends a reader on to their workspace's."""
    if not message_id:
        return ""
    link = f"{site}/archives/{place.channel}/p{message_id.replace('.', '')}"
    if place.thread in ("", message_id):
        return link
    return f"{link}?thread_ts={place.thread}&cid={place.channel}"


def discord_link(place: Place, message_id: str, in_forum: bool = False) -> str:
    if not message_id.isdecimal():  # a question asked by command may have no message of its own
        return ""
    if not place.thread:
        return f"https://discord.com/channels/@me/{place.channel}/{message_id}"
    channel = place.channel if message_id == place.thread and not in_forum else place.thread
    return f"https://discord.com/channels/{place.workspace}/{channel}/{message_id}"


def stored_link(place: Place, message_id: str) -> str:
    """The ids tell the platform. The terminal and imported transcripts have no links."""
    place = replace(place, channel=place.channel.removeprefix(IMPORTED))  # an export that was brought into the terminal
    if place.channel.isdecimal() and place.workspace.isdecimal():
        return discord_link(place, message_id)
    if re.fullmatch(r"\d+\.\d+", message_id):
        return slack_link(place, message_id)
    return ""
