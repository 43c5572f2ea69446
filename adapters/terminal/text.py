"""Text as the terminal may show it."""

import re

from bot.platform import Button

# Escape sequences could retitle the window or fill the clipboard, and direction overrides disguise what is written.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _UNSAFE.sub("", text)


def as_commands(buttons: tuple[Button, ...]) -> list[str]:
    """What to type in place of pressing each button."""
    return [inert(f"{button.label}: /{_typed(button)}{' TEXT' if button.opens_form else ''}") for button in buttons]


def _typed(button: Button) -> str:
    """A profile's buttons name an entry's id. People type the number that they see, which holds until the next list."""
    position = re.search(r" \(?([0-9]+)\)?$", button.label)
    if position:
        return re.sub(r"^(profile \w+) #[0-9]+$", rf"\1 {position[1]}", button.command)
    return button.command
