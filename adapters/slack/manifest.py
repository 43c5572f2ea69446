"""The app manifest that people paste into Slack. This module imports no SDK."""

import json
from pathlib import Path
from urllib.parse import quote

import yaml


def manifest_text() -> str:
    here = Path(__file__).resolve()
    packaged = here.with_name("manifest.yml")  # only a wheel has it here
    return (packaged if packaged.exists() else here.parents[2] / "manifest.yml").read_text(encoding="utf-8")


def manifest_link() -> str:
    """Opens Slack's "Create an app" dialogue with the manifest filled in."""
    compact = json.dumps(yaml.safe_load(manifest_text()), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def bot_scopes() -> set[str]:
    return set(yaml.safe_load(manifest_text())["oauth_config"]["scopes"]["bot"])
