"""Slack's messages and events, as the core's values."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from adapters.slack.contents import file_name, is_canvas, message_files, message_text, own_words
from adapters.slack.manifest import AGENT_STOPPED
from adapters.slack.text import Json
from bot.events import ChannelChange, ChannelDeletion, Command, Deletion, Edit, Event, File, Message, Reaction
from storage.places import Place

MESSAGE_EVENTS = {"message", "app_mention"}
REACTION_EVENTS = {"reaction_added", "reaction_removed"}
CHANNEL_EVENTS = {
    "channel_id_changed",
    "channel_left",  # Baton itself was removed
    "channel_rename",
    "channel_shared",
    "channel_unshared",
    "group_left",
    "group_rename",
    "member_joined_channel",
    "member_left_channel",
}

DELETION_EVENTS = {"channel_deleted", "group_deleted"}
SLACK_ITSELF = ("USLACKBOT", "USLACK")  # who Slack's own notices, reminders and emails come from

_SPOKEN = {
    *(None, "bot_message", "document_mention", "file_share", "huddle_thread", "me_message"),
    *("reply_broadcast", "slackbot_response", "thread_broadcast"),
}
# A change of privacy has no event of its own: these notices in the channel are the only sign.
_CHANNEL_NOTICES = {
    "channel_convert_to_private",
    "channel_convert_to_public",
    *(f"{kind}_{change}" for kind in ("channel", "group") for change in ("join", "leave", "name", "purpose", "topic")),
}
_GROUP_MENTION = re.compile(r"<!(?:here|channel|everyone|subteam)\b")
_LINK = re.compile(
    r"https?://(?:[\w-]+\.)*slack(?:-gov)?\.com/(?:"
    r"(?:archives|messages)/(?P<channel>[A-Z0-9]+)/p(?P<seconds>\d+)(?P<micros>\d{6})"
    r"|client/[A-Z0-9]+/[A-Z0-9]+/thread/(?P<thread_channel>[A-Z0-9]+)-(?P<root>\d+\.\d{6})"
    r")/?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.ASCII,
)


def is_direct(channel: str) -> bool:
    """Whether a channel is a DM, by its id: mentions, fetched messages and presses carry no `channel_type`."""
    return channel.startswith("D")


@dataclass(frozen=True, slots=True)
class SlackTranslator:
    """Translates for one installation of the app."""

    workspace: str
    user: str  # Baton's own ids
    bot: str
    is_agent: bool = False  # in the agent view, each message at the top of a DM opens a thread

    def is_own(self, message: Json) -> bool:
        return message.get("user") == self.user or message.get("bot_id") == self.bot

    def place(self, channel: str, message: Json) -> Place:
        root = message.get("thread_ts") or message["ts"]
        is_rolling = is_direct(channel) and root == message["ts"] and (not self.is_agent or self.is_own(message))
        return Place(self.workspace, channel, "" if is_rolling else root)

    def message(self, channel: str, message: Json) -> Message | None:
        """Translate one of Slack's messages. None for a join, a tombstone or another notice from Slack itself."""
        if message.get("subtype") not in _SPOKEN:
            return None
        raw = message.get("text") or ""
        user = message.get("user")
        is_own = self.is_own(message)
        from_bot = bool(message.get("bot_id") and not message.get("by_person")) or user in (None, *SLACK_ITSELF)
        bot_name = message.get("username") or (message.get("bot_profile") or {}).get("name", "")
        if is_own:  # its buttons are no part of what it said
            message = message | {"blocks": [each for each in message.get("blocks") or [] if each["type"] != "actions"]}
        # An app may put the mention in its blocks alone.
        words = f"{raw} {own_words(message)}" if message.get("bot_id") or not raw else raw
        return Message(
            place=self.place(channel, message),
            id=message["ts"],
            author=user or message.get("bot_id") or "",
            text=message_text(message, without=self.user),
            time=float(message["ts"]),
            author_name=(bot_name or ("Slack" if user in SLACK_ITSELF else "")) if from_bot else "",
            from_bot=from_bot,
            from_baton=is_own,
            to_baton=is_direct(channel) or f"<@{self.user}>" in words or f"<@{self.user}|" in words,
            to_others=bool(_GROUP_MENTION.search(raw)),
            reactions=tuple(
                dict.fromkeys(
                    _emoji(each["name"]) for each in message.get("reactions") or [] if each.get("users") != [self.user]
                )
            ),
            files=tuple(map(read_file, message_files(message))),
            edited=float((message.get("edited") or {}).get("ts") or 0),
        )

    def locate(self, url: str) -> tuple[Place, str] | None:
        """The place and the message that a link points to.

        Any subdomain will do: workspaces are renamed, and a shared channel has one for each side.
        """
        link = _LINK.fullmatch(url)
        if not link:
            return None
        ts = link["root"] or f"{link['seconds']}.{link['micros']}"
        [root, *_] = parse_qs(link["query"] or "").get("thread_ts", [ts])
        return self.place(link["channel"] or link["thread_channel"], {"ts": ts, "thread_ts": root}), ts

    def event(self, event: Json, event_id: str) -> Event | None:
        """Translate one of Slack's events. None for whatever the core has no use for."""
        kind = event.get("type")
        subtype = event.get("subtype")
        if kind in REACTION_EVENTS:
            return self._reaction(event, event_id)
        if kind in DELETION_EVENTS:
            return ChannelDeletion(Place(self.workspace, event["channel"]), event["channel"])
        if kind == AGENT_STOPPED:
            place = Place(self.workspace, event["channel"], event.get("thread_ts") or "")
            return Command(place, event_id, event["user"], "stop")
        if kind == "channel_id_changed":
            return ChannelChange(
                Place(self.workspace, event["new_channel_id"]), event_id, former_id=event["old_channel_id"]
            )
        if kind in CHANNEL_EVENTS or subtype in _CHANNEL_NOTICES:
            channel = event["channel"]  # a rename brings the whole channel
            place = Place(self.workspace, channel if isinstance(channel, str) else channel["id"])
            is_join = kind == "member_joined_channel" or subtype in ("channel_join", "group_join")
            return ChannelChange(place, event_id, joined=is_join and event.get("user") == self.user)
        if kind not in MESSAGE_EVENTS:
            return None
        if subtype == "message_changed":
            return self._change(event)
        if subtype == "message_deleted":
            return self._deletion(
                event["channel"], {**(event.get("previous_message") or {}), "ts": event["deleted_ts"]}
            )
        if kind == "app_mention" and "edited" in event:
            return None  # the edit that added the mention comes as well
        return None if self.is_own(event) else self.message(event["channel"], event)

    def _reaction(self, event: Json, event_id: str) -> Reaction | None:
        item = event["item"]
        if item["type"] != "message" or event["user"] == self.user:
            return None
        place = Place(self.workspace, item["channel"])
        added = event["type"] == "reaction_added"
        return Reaction(
            place=place,
            id=event_id,
            message=item["ts"],
            user=event["user"],
            emoji=_emoji(event["reaction"]),
            added=added,
        )

    def _change(self, event: Json) -> Edit | Deletion | None:
        channel = event["channel"]
        now = event["message"]
        before = event.get("previous_message")
        if now.get("subtype") == "tombstone":  # what is left of a deleted message that has replies
            return self._deletion(channel, {**(before or {}), "ts": now["ts"]})
        if self.is_own(now) or not (_differs(before, now) if before else "edited" in now):
            return None
        time = float(event.get("event_ts") or event["ts"])
        message = self.message(channel, now)
        earlier = self.message(channel, before) if before else None
        is_new_mention = message and message.to_baton and not (earlier and earlier.to_baton)
        text = message_text(now, without=self.user)
        return Edit(self.place(channel, now), now["ts"], text, time, mentioning=message if is_new_mention else None)

    def _deletion(self, channel: str, message: Json) -> Deletion:
        return Deletion(self.place(channel, message), message["ts"])


def reactors(message: Json, emoji: str) -> list[str]:
    matching = [each for each in message.get("reactions") or [] if _emoji(each["name"]) == emoji]
    return [user for each in matching for user in each.get("users") or []]


def read_file(file: Json) -> File:
    url = file.get("url_private_download") or file.get("url_private") or ""
    if is_canvas(file):  # it downloads as a page
        return File(file.get("id", ""), f"{file.get('title') or file_name(file)}.html", "text/html", 0, url)
    return File(file.get("id", ""), file_name(file), file.get("mimetype") or "", file.get("size") or 0, url)


def _differs(before: Json, now: Json) -> bool:
    """Whether an edit changed what a message says. Link previews and reply counts arrive as changes too."""
    ignored: Json = {} if now.get("bot_id") or now.get("edited") != before.get("edited") else {"attachments": []}
    return message_text(before | ignored) != message_text(now | ignored)


def _emoji(name: str) -> str:
    return name.partition("::")[0]
