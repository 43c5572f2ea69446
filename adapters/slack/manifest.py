"""The app manifest that people paste into Slack. This module imports no SDK."""

import json
from pathlib import Path
from urllib.parse import quote

import yaml

AGENT_SCOPE = "assistant:write"  # a token has it only if the app is declared as an agent
AGENT_STOPPED = "agent_session_stopped"
AGENT_VIEW = {
    "agent_description": "Knows where your team's work stands, and links to the messages that say so.",
    "suggested_prompts": [
        {"title": "What did I miss?", "message": "What did I miss in my channels?"},
        {"title": "What waits on me?", "message": "What waits on me, and what do I owe?"},
        {"title": "What was decided?", "message": "What was decided this week?"},
        {"title": "What do you know about me?", "message": "Show my profile."},
    ],
}


def manifest_text(agent_view: bool = False) -> str:
    """The text of manifest.yml, which lies beside the packages in a checkout and in an installation alike.

    Slack's agent view bars guests from the app, so it is added only on request.
    """
    text = (Path(__file__).resolve().parents[2] / "manifest.yml").read_text(encoding="utf-8")
    if not agent_view:
        return text
    manifest = yaml.safe_load(text)
    manifest["features"]["agent_view"] = AGENT_VIEW
    manifest["oauth_config"]["scopes"]["bot"].append(AGENT_SCOPE)
    manifest["settings"]["event_subscriptions"]["bot_events"].append(AGENT_STOPPED)
    return yaml.safe_dump(manifest, sort_keys=False)


def manifest_link(agent_view: bool = False) -> str:
    """The link that opens Slack's "Create an app" dialogue with the manifest filled in."""
    compact = json.dumps(yaml.safe_load(manifest_text(agent_view)), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def bot_scopes() -> set[str]:
    return set(yaml.safe_load(manifest_text())["oauth_config"]["scopes"]["bot"])
