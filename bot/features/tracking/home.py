"""The top of a person's Home tab: their open items, reminders and watches. It is emptied when they may read less."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from bot.commands.call import CommandCall
from bot.features.tracking.lines import ItemLines, open_sections, under_headings
from bot.features.tracking.listings import OWED
from bot.features.tracking.lookup import ItemLookup
from bot.platform import Button, HasHome, Item, Post, Refused
from bot.prompt.citations import name_of
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import JobContext
from bot.text.strings import plain, shorten
from storage.places import Place
from storage.store import Store

A_SECTION = 3  # with memory's lines, seven sections must fit in Slack's 100 blocks
TASK_LENGTH = 150


@dataclass(frozen=True)
class ClearHome(Job):
    """Empties a Home tab, since the platform goes on showing the last one. Opening the tab fills it again."""

    kind = "clear home"
    person: str
    time: float


async def home_items(lookup: ItemLookup, call: CommandCall) -> list[Item]:
    """What concerns the person, as it is stored now: the tab waits for no model."""
    person = call.person
    view = await lookup.view(call.channel, person)
    lines = ItemLines(view, call.job.now())
    mentions = await lookup.unanswered_mentions(view, list(view.channels), person.id)
    sections = open_sections(lines, await view.listed(kinds=OWED), mentions, person.id, person.id)
    sections["Reminders"] = []
    for task in sorted(await view.store.schedules.set_by(person.workspace, person.id), key=lambda task: task.due):
        if task.channel in view.channels:
            due = datetime.fromtimestamp(task.due, view.zone)
            text = f"{plain(shorten(task.task, TASK_LENGTH))} · {lines.date(due.date())}, {due:%H:%M}"
            buttons = (Button(f"Cancel reminder {task.id}", f"schedule cancel {task.id}"),)
            sections["Reminders"].append(Item(text, buttons))
    sections["Watches"] = [
        Item(
            plain(f"{shorten(watch.text, TASK_LENGTH)} · {name_of(view.channels[watch.channel])}"),
            (Button(f"Stop watch {watch.id}", f"watch cancel {watch.id}"),),
        )
        for watch in await view.store.watches.set_by(person.workspace, person.id)
        if watch.channel in view.channels
    ]
    return under_headings(sections, A_SECTION)


async def clear_later(directory: Directory, tx: Store, workspace: str, person: str, now: float) -> None:
    if directory.serves(workspace) and isinstance(directory.platform(workspace), HasHome):
        await tx.inbox.add_new(queued(ClearHome(Place(workspace, ""), person, now), now))


async def clear(job: JobContext, due: ClearHome) -> None:
    if isinstance(job.platform, HasHome):
        with suppress(Refused):
            await job.platform.show_home(Post(due.place, "", only_for=due.person), 1)
    await job.finish()
