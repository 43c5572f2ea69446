"""Tells whoever pasted a credential that Baton did not keep it."""

from bot.platform import Post
from storage.places import Place


def credential_notice(place: Place, author: str, kind: str) -> Post:
    text = (
        f"🔑 Your message seems to hold {kind}. I masked it before I stored the message, so no model gets it. "
        "It is still in the chat: delete the message, and change the secret."
    )
    return Post(place, text, only_for=author)
