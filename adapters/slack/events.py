"""Hands what Slack sends to the core. Slack is acknowledged when `receive` returns, and not if it raises."""

import asyncio
import json
from collections import OrderedDict
from dataclasses import replace
from weakref import WeakValueDictionary

from adapters.slack.api import SlackApi
from adapters.slack.directory import USER_EVENTS, SlackDirectory
from adapters.slack.messages import SlackMessages
from adapters.slack.outgoing import home, rendering
from adapters.slack.text import Json, to_markdown
from adapters.slack.translation import MESSAGE_EVENTS, SlackTranslator
from bot.events import ChannelChange, Command, Message
from bot.platform import Intake, Unavailable
from storage.places import Place

REMEMBER_SHORTCUT = "remember"

_RECENT_MESSAGES = 2000
_LOOK_UP_SECONDS = 2  # of the three that Slack waits


class SlackEvents:
    """Passes a channel's messages to the core in the order in which they arrived."""

    def __init__(
        self,
        api: SlackApi,
        translator: SlackTranslator,
        directory: SlackDirectory,
        messages: SlackMessages,
        intake: Intake,
    ) -> None:
        self._api = api
        self._translator = translator
        self._directory = directory
        self._messages = messages
        self._intake = intake
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stored: OrderedDict[tuple[str, str], asyncio.Future[bool]] = OrderedDict()

    async def receive(self, body: Json) -> None:
        if _workspace(body) not in (None, self._translator.workspace):
            return  # the same app, installed somewhere else
        match body.get("type"):
            case "event_callback":
                await self._event(body["event"], body["event_id"])
            case "block_actions":
                await self._press(body)
            case "view_submission":
                await self._submission(body)
            case "message_action" if body["callback_id"] == REMEMBER_SHORTCUT:
                place = self._translator.place(body["channel"]["id"], body["message"])
                await self._intake.accept(replace(_command(body, place, "remember"), message=body["message"]["ts"]))
            case None if "command" in body:
                line = to_markdown(body.get("text") or "").strip() or "help"
                await self._intake.accept(_command(body, Place(self._translator.workspace, body["channel_id"]), line))

    async def _event(self, payload: Json, event_id: str) -> None:
        if payload.get("type") in USER_EVENTS:
            for channel in await self._directory.update(payload["user"]):
                await self._intake.accept(ChannelChange(Place(self._translator.workspace, channel), event_id))
        elif payload.get("type") == home.OPENED:
            if payload.get("tab") == "home":
                direct = Place(self._translator.workspace, payload["channel"])
                await self._intake.accept(home.request(direct, event_id, payload["user"]))
        else:
            event = self._translator.event(await self._completed(payload), event_id)
            if isinstance(event, Message):
                await self._message(event)
            elif event:
                await self._intake.accept(event)

    async def _completed(self, payload: Json) -> Json:
        """Fill in what an event's message lacks.

        A look-up is rare, and the only wait before `accept`. The channel's later messages queue behind it.
        """
        if payload.get("type") not in MESSAGE_EVENTS:
            return payload
        channel = payload["channel"]
        inner = payload.get("message")
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS), self._locks.setdefault(channel, asyncio.Lock()):
                done = await self._messages.completed(inner or payload)
            return payload | {"message": done} if inner else done
        except (Unavailable, TimeoutError):
            message = self._translator.message(channel, inner or payload)
            if message and message.to_baton and message.from_bot:
                raise  # it may be a person's question, and Slack will send it again
            return payload

    async def _message(self, message: Message) -> None:
        """Pass on a message event.

        A mention arrives twice. The second copy shares the first one's write, unless that fails.
        """
        key = message.place.channel, message.id
        first = self._stored.get(key)
        if first is not None and await asyncio.shield(first):
            return
        stored = self._stored[key] = asyncio.get_running_loop().create_future()
        if len(self._stored) > _RECENT_MESSAGES:
            self._stored.popitem(last=False)
        try:
            await self._intake.accept(message)
        except BaseException:
            stored.set_result(False)
            raise
        stored.set_result(True)

    async def _press(self, body: Json) -> None:
        action = body["actions"][0]
        if "value" not in action:
            return  # not one of Baton's buttons
        button, thread = rendering.read_button(action)
        channel, page = home.read(body["view"]) if "view" in body else (body["channel"]["id"], 0)
        message = body.get("message")
        place = (
            self._translator.place(channel, message) if message else Place(self._translator.workspace, channel, thread)
        )
        command = _command(body, place, button.command)
        form = await self._intake.form(place, command.user, command.line) if button.opens_form else None
        if form:
            state = json.dumps([place.channel, place.thread, command.line, command.reply_token, page])
            await self._api.call("views.open", trigger_id=body["trigger_id"], view=rendering.modal(form, state))
        else:
            await self._command(command, page)

    async def _command(self, command: Command, home_page: int) -> None:
        """Pass on a command. A command from the App Home has a refresh queued behind it."""
        await self._intake.accept(command)
        if home_page and not command.line.startswith(home.COMMAND):
            await self._intake.accept(home.refresh(command, home_page))

    async def _submission(self, body: Json) -> None:
        view = body["view"]
        channel, thread, line, reply_token, page = json.loads(view["private_metadata"])
        place = Place(self._translator.workspace, channel, thread)
        values = rendering.read_modal(view)
        await self._command(Command(place, view["id"], body["user"]["id"], line, values, reply_token=reply_token), page)


def _command(body: Json, place: Place, line: str) -> Command:
    user = body.get("user_id") or body["user"]["id"]
    return Command(place, body["trigger_id"], user, line, reply_token=body.get("response_url", ""))


def _workspace(body: Json) -> str | None:
    """Where the app is installed. In a shared channel, an event's own `team_id` can be the other side's."""
    installation = (body.get("authorizations") or [body])[0]
    found: str | None = (body.get("view") or {}).get("app_installed_team_id") or installation.get("team_id")
    return found or (body.get("team") or {}).get("id")
