"""Discord's messages and emoji, in the core's terms."""

import re
from dataclasses import replace

import discord

from adapters.discord.contents import message_text, own_roles
from bot.events import File, Message
from storage.places import Place

_WRITTEN = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)
_LINK = re.compile(
    r"https?://(?:(?:ptb|canary|www)\.)?discord(?:app)?\.com/channels/(?:@me|(?P<server>\d{1,20}))"
    r"/(?:\d+/threads/)?(?P<channel>\d{1,20})(?:/(?P<message>\d{1,20}))?/?(?:[?#].*)?",
    re.ASCII,
)
_MODIFIERS = re.compile("[\U0001f3fb-\U0001f3ff]")
_SLACK_NAMES = {"👍": "+1", "👎": "-1", "🛑": "octagonal_sign"}  # where the emoji library prefers others
_SYMBOLS = {name: symbol for symbol, name in _SLACK_NAMES.items()}


def is_written(message: discord.Message) -> bool:
    """Whether someone wrote a message. Joins, pins and new threads are Discord's own notices."""
    return message.type in _WRITTEN


def place_in(workspace: str, channel: object, channel_id: int, root: int | None) -> Place:
    """The place of something in this channel. `root` is its thread if the channel is an ordinary one."""
    if isinstance(channel, discord.DMChannel):
        return Place(workspace, str(channel_id))
    if isinstance(channel, discord.Thread):
        return Place(workspace, str(channel_id if channel.is_private() else channel.parent_id), str(channel_id))
    return Place(workspace, str(channel_id), str(root or ""))


def locate(url: str) -> tuple[Place, str] | None:
    """The place and the message that a link points to.

    A link does not tell a thread from a channel. One to a thread alone stands for its opener, which has its id.
    """
    link = _LINK.fullmatch(url)
    if link:
        return (Place(link["server"] or "", link["channel"]), link["message"] or link["channel"])
    return None


def translate(message: discord.Message, place: Place, baton: int) -> Message:
    replied = message.reference.resolved if message.reference and _replies_to(message) else None
    replied_to = replied.author.id if isinstance(replied, discord.Message) else None
    roles = set(message.raw_role_mentions)
    batons_roles = own_roles(message)
    # Where Baton could start no thread, each of its answers is a reply to the conversation's first message.
    root = ""
    if message.author.id == baton:
        root = _replies_to(message)
    elif isinstance(replied, discord.Message) and replied_to == baton:
        root = _replies_to(replied)
    if root and place.thread == str(message.id):
        place = replace(place, thread=root)
    return Message(
        place=place,
        id=str(message.id),
        author=str(message.author.id),
        text=message_text(message, baton),
        time=message.created_at.timestamp(),
        author_name=message.author.display_name,
        from_bot=message.author.bot or message.webhook_id is not None,
        from_baton=message.author.id == baton,
        to_baton=isinstance(message.channel, discord.DMChannel)
        or baton in (replied_to, *message.raw_mentions, *(user.id for user in getattr(message, "mentions", ())))
        or bool(roles & batons_roles),
        to_others=replied_to not in (None, baton, message.author.id)
        or message.mention_everyone
        or bool(roles - batons_roles),
        reactions=tuple(dict.fromkeys(emoji_name(r.emoji) for r in message.reactions if r.count > r.me)),
        files=tuple(
            File(
                str(attachment.id),
                attachment.filename,
                (attachment.content_type or "").partition(";")[0],
                attachment.size,
                attachment.url,
            )
            for attachments in (message.attachments, *(part.attachments for part in message.message_snapshots))
            for attachment in attachments
            if not attachment.is_voice_message()
        ),
        reply_to=_replies_to(message),
        edited=message.edited_at.timestamp() if message.edited_at else 0,
    )


def _replies_to(message: discord.Message) -> str:
    """The id of the message that this one replies to.

    A forward and a post from a followed channel have a reference too.
    """
    if message.reference and message.type is discord.MessageType.reply:
        return str(message.reference.message_id or "")
    return ""


def emoji_name(symbol: discord.PartialEmoji | discord.Emoji | str) -> str:
    if not isinstance(symbol, str) and symbol.id:
        return (symbol.name or "").lower()  # as Slack's names are, and so the pin's setting
    import emoji

    plain = _MODIFIERS.sub("", str(symbol))
    return _SLACK_NAMES.get(plain) or emoji.demojize(plain, language="alias").strip(":")


def emoji_symbol(name: str) -> str | None:
    """The standard emoji with this name, if there is one."""
    import emoji

    symbol = _SYMBOLS.get(name) or emoji.emojize(f":{name}:", language="alias")
    return symbol if emoji.is_emoji(symbol) else None
