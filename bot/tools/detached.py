"""Lets tools that read run outside any conversation: for another program, or for a help channel."""

from bot.runtime.jobs import JobContext
from bot.runtime.outbox import new_key
from bot.tools.tool import ToolContext
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.places import Channel, Person


def detached_context(job: JobContext, audience: Channel, asker: Person, budget: int) -> ToolContext:
    """A context at the job's place whose thread and turn are never stored. The turn still collects what was read."""
    now = job.now()
    return ToolContext(
        job=job,
        thread=Thread(*job.lane.place.parts, title="", goal="", opener=0, active=now),
        turn=Turn(thread_id=0, session=0, key=new_key(), askers=[asker.id], asked=[], messages=[], time=now),
        channel=audience,
        asker=asker,
        budget=budget,
        progress=lambda key, line: None,
    )
