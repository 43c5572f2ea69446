"""The manifest asks for what the code uses, and for nothing else."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from adapters.slack import directory, events, translation
from adapters.slack.manifest import bot_scopes, manifest_link, manifest_text
from adapters.slack.outgoing import home

MANIFEST = yaml.safe_load(manifest_text())
KINDS = ("channels", "groups", "im", "mpim")
HISTORY, READ = ({f"{kind}:{right}" for kind in KINDS} for right in ("history", "read"))
METHOD_SCOPES = {
    "agents.sessions.setStatus": set(),  # only with the agent view, which has a scope of its own
    "apps.connections.open": set(),  # it takes the app token
    "assistant.threads.setStatus": {"chat:write"},
    "auth.test": set(),
    "chat.delete": {"chat:write"},
    "chat.postEphemeral": {"chat:write"},
    "chat.postMessage": {"chat:write"},
    "chat.update": {"chat:write"},
    "conversations.history": HISTORY,
    "conversations.info": READ,
    "conversations.list": READ,
    "conversations.members": READ,
    "conversations.open": {"im:write"},
    "conversations.replies": HISTORY,
    "files.completeUploadExternal": {"files:write"},
    "files.delete": {"files:write"},
    "files.getUploadURLExternal": {"files:write"},
    "files.info": {"files:read"},
    "reactions.add": {"reactions:write"},
    "reactions.remove": {"reactions:write"},
    "usergroups.list": {"usergroups:read"},
    "users.conversations": READ,
    "users.info": {"users:read"},
    "users.list": {"users:read"},
    "views.open": set(),
    "views.publish": set(),
}
EVENT_SCOPES = {
    "app_mention": {"app_mentions:read"},
    home.OPENED: set(),
    "message": HISTORY,
    **dict.fromkeys(translation.CHANNEL_EVENTS, frozenset({"channels:read", "groups:read"})),
    **dict.fromkeys(translation.DELETION_EVENTS, frozenset({"channels:read", "groups:read"})),
    **dict.fromkeys(translation.REACTION_EVENTS, frozenset({"reactions:read"})),
    **dict.fromkeys(directory.USER_EVENTS, frozenset({"users:read"})),
}
EVENTS = (
    translation.MESSAGE_EVENTS
    | translation.REACTION_EVENTS
    | translation.CHANNEL_EVENTS
    | translation.DELETION_EVENTS
    | directory.USER_EVENTS
    | {home.OPENED}
)


def test_scopes_match_the_methods_and_events():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(translation.__file__).parent.rglob("*.py"))
    methods = {
        name for name in re.findall(r'"([a-z]+(?:\.[a-zA-Z]+)+)"', source) if not name.endswith((".com", ".yml"))
    }
    assert methods == METHOD_SCOPES.keys()
    assert bot_scopes() == {"commands"}.union(*METHOD_SCOPES.values(), *(EVENT_SCOPES[event] for event in EVENTS))


def test_subscriptions_match_the_events():
    expected = EVENTS - {"message"} | {f"message.{kind}" for kind in KINDS}
    assert set(MANIFEST["settings"]["event_subscriptions"]["bot_events"]) == expected


def test_every_way_in_is_switched_on():
    features, settings = MANIFEST["features"], MANIFEST["settings"]
    assert [each["callback_id"] for each in features["shortcuts"]] == [events.REMEMBER_SHORTCUT]
    assert [each["command"] for each in features["slash_commands"]] == ["/baton"]
    assert settings["socket_mode_enabled"] and settings["interactivity"]["is_enabled"]
    assert not features["app_home"]["messages_tab_read_only_enabled"]


def test_the_link_carries_the_manifest():
    assert json.loads(parse_qs(urlsplit(manifest_link()).query)["manifest_json"][0]) == MANIFEST
