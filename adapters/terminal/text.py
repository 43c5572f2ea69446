"""Text as the terminal may show it."""

import re

from bot.platform import Button

# Escape sequences could retitle the window or fill the clipboard, and direction overrides disguise what is written.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _UNSAFE.sub("", text)


def as_commands(buttons: tuple[Button, ...]) -> list[str]:
    """What to type in place of pressing each button."""
    return [inert(f"{button.label}: /{button.command}{' TEXT' if button.opens_form else ''}") for button in buttons]
