"""Keeping a database's password out of error messages."""

import re
from urllib.parse import unquote


def without_password(text: str, url: str) -> str:
    """The driver quotes pieces of a URL that it cannot read, as when a password has a bare @, / or %."""
    login = url.partition("://")[2].rpartition("@")[0]
    given = [login.partition(":")[2], *re.findall(r"password=([^&]*)", url)]
    pieces: set[str] = set()
    for password in given:
        pieces.update([password, unquote(password)], re.split(r"[@/:?&=,]", password))
    for piece in sorted(pieces - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
    return " ".join(text.split())
