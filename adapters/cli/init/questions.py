"""Asks for one value, until it has the right shape."""

import getpass
import re
import sys

from adapters.cli.init.config_editor import ConfigEditor
from adapters.discord.invite import invite_link
from adapters.terminal.screen import is_attended
from bot.config import CODE_FENCE, without_paste_marks

_SHAPES = {
    "ANTHROPIC_API_KEY": (r"sk-ant-[\w-]+", "starts with sk-ant-"),
    "ANTHROPIC_WORKSPACE_ID": (r"wrkspc_\w+", "starts with wrkspc_"),
    "OPENAI_API_KEY": (r"[!-~]+", "has no spaces"),
    "OPENAI_BASE_URL": (r"https?://[!-~]+", "starts with http:// or https://"),
    "SLACK_BOT_TOKEN": (r"xoxb-[\w-]+", "starts with xoxb-"),
    "SLACK_APP_TOKEN": (r"xapp-[\w-]+", "starts with xapp-"),
    "SLACK_SIGNING_SECRET": (r"[0-9a-f]{32}", "is 32 hexadecimal digits"),
    "DISCORD_TOKEN": (r"[\w-]+\.[\w-]+\.[\w-]+", "has three parts, with dots between them"),
}


def ask(config: ConfigEditor, name: str, label: str) -> str:
    """The value in force afterwards, or an empty string."""
    return new_answer(config, name, label) or config.get(name)


def new_answer(config: ConfigEditor, name: str, label: str, choices: str = "") -> str:
    """What was typed, if anything: a value, which is then set, or an answer that fits the pattern `choices`."""
    if name in config.outside:
        print(f"{name} is set in the environment or .env, which wins over config.toml. Change it there.")
        return ""
    current = config.get(name)
    is_secret = not name.endswith(("_URL", "_ID"))
    while answer := read_line(f"{label}{' (Enter keeps the saved one)' if current else ''}: ", is_secret):
        if re.fullmatch(choices, answer):
            return answer
        pattern, hint = _SHAPES[name]
        if name == "ANTHROPIC_API_KEY" and config.get("ANTHROPIC_BASE_URL"):  # a gateway has keys of its own
            pattern = r"[!-~]+"
            hint = "has no spaces"
        if re.fullmatch(pattern, answer, re.ASCII) and (name != "DISCORD_TOKEN" or invite_link(answer)):
            config.set(name, answer)
            return answer
        if choices:
            print("That does not look like a key, and is none of the letters above. Try again, or press Enter.")
        else:
            print(f"That does not look like {name}, which {hint}. Paste it again, or press Enter to skip.")
    return ""


def read_line(prompt: str, is_secret: bool = False, at_end: str = "") -> str:
    """One answer, without what pasting put around it. `at_end` stands for it once the input has ended."""
    try:
        answer = _raw_line(prompt, is_secret)
        while CODE_FENCE.fullmatch(answer.strip()):
            answer = _raw_line(prompt, is_secret)
    except UnicodeDecodeError:
        return "\ufffd"  # fits no shape
    except (EOFError, OSError):
        print()
        return at_end
    answer = without_paste_marks(answer).strip().strip("`")
    return re.sub(r"\A(?:export )?[A-Z_]+ ?= ?", "", answer).strip("'\"“”‘’ ")  # a whole line of a .env file


def _raw_line(prompt: str, is_secret: bool) -> str:
    if is_attended():
        return getpass.getpass(prompt) if is_secret else input(prompt)
    print(prompt)
    return sys.stdin.buffer.readline().decode("utf-8-sig") if sys.stdin else ""
