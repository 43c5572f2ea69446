"""What a person sees of a message: its words, and a note of what has none."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import discord

_CUSTOM_EMOJI = re.compile(r"<a?(:\w{1,32}:)\d{1,20}>")
_SLASH_COMMAND = re.compile(r"<(/[\w -]{1,98}):\d{1,20}>")
_TIME = re.compile(r"<t:(\d{1,11})(?::[a-zA-Z])?>")


def message_text(message: discord.Message, baton: int) -> str:
    """A message as text. Baton's own mention is taken out. People, roles and channels stay as ids."""
    own = "|".join([f"!?{baton}", *(f"&{role}" for role in own_roles(message))])
    text = re.sub(rf"<@(?:{own})>[,:]? ?", "", message.content)
    # A forum post's first message has the post's id. A command must still come first.
    is_post = isinstance(message.channel, discord.Thread) and message.channel.id == message.id
    parts = [f"**{message.channel.name}**" if is_post and not text.startswith("!") else "", text]  # type: ignore[union-attr]
    # People cannot write embeds, so one on a person's message is a link preview.
    parts += _attached(message, with_embeds=message.author.bot, with_buttons=message.author.id != baton)
    parts += _files(message)
    for snapshot in message.message_snapshots:
        forwarded = "\n".join(filter(None, [snapshot.content, *_attached(snapshot)]))
        parts += ["Forwarded:", *(f"> {line}" for line in forwarded.splitlines()), *_files(snapshot)]
    if message.poll:
        parts += [f"[poll: {message.poll.question}]", *map(_poll_answer, message.poll.answers)]
    return _spelled_out("\n".join(filter(None, parts)).strip())


def own_roles(message: discord.Message) -> set[int]:
    """The ids of the roles that stand for Baton.

    Discord gives a bot a role of the same name, and people pick it from the mention list by mistake.
    """
    me = message.guild.me if message.guild else None
    return {role.id for role in me.roles if role.managed} if me else set()


def _spelled_out(text: str) -> str:
    text = _SLASH_COMMAND.sub(r"\1", _CUSTOM_EMOJI.sub(r"\1", text.replace("<@!", "<@")))
    return _TIME.sub(lambda time: f"{datetime.fromtimestamp(int(time[1]), UTC):%Y-%m-%d %H:%M} UTC", text)


def _attached(
    message: discord.Message | discord.MessageSnapshot, with_embeds: bool = True, with_buttons: bool = True
) -> Iterator[str]:
    for embed in message.embeds:
        if with_embeds and embed.type in ("rich", None):
            yield from filter(None, (embed.author.name, embed.title, embed.url, embed.description))
            yield from (f"{field.name}: {field.value}" for field in embed.fields)
            yield "[image]" if embed.image.url else ""
            yield embed.footer.text or ""
    if with_buttons:
        yield from _displayed(getattr(message, "components", ()))  # unset if the payload has none
    yield from (f"[sticker: {sticker.name}]" for sticker in message.stickers)


def _files(message: discord.Message | discord.MessageSnapshot) -> Iterator[str]:
    for attachment in message.attachments:
        if attachment.is_voice_message():
            yield f"[voice message of {attachment.duration:.0f} s, with no transcript]"
        else:
            yield f"[file: {attachment.filename}]"
            yield f"[described as: {attachment.description}]" if attachment.description else ""


def _displayed(components: Iterable[object]) -> Iterator[str]:
    for component in components:
        match component:
            case discord.TextDisplay():
                yield component.content
            case discord.Container():
                yield from _displayed(component.children)
            case discord.SectionComponent():
                yield from _displayed([*component.children, component.accessory])
            case discord.ActionRow():
                yield " ".join(_displayed(component.children))
            case discord.Button():
                label = component.label or component.emoji or "no label"
                yield f"[button: [{label}]({component.url})]" if component.url else f"[button: {label}]"
            case discord.SelectMenu():
                yield f"[choices: {', '.join(option.label for option in component.options) or component.placeholder}]"
            case discord.MediaGalleryComponent():
                yield from _displayed(component.items)
            case discord.ThumbnailComponent() | discord.MediaGalleryItem():
                yield f"[image: {component.description}]" if component.description else "[image]"
            case discord.FileComponent():
                yield f"[a file that is not shown: {component.name or component.media.url}]"


def _poll_answer(answer: discord.PollAnswer) -> str:
    if answer.vote_count:
        return f"- {answer.text} ({answer.vote_count} voted)"
    return f"- {answer.text}"
