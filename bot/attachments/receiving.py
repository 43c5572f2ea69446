from bot.events import Message
from bot.jobs import Job
from bot.settings import ChannelSettings


async def receive(job: Job, message: Message, settings: ChannelSettings) -> list[int]:
    """Download and store a message's files, and return their ids. A repeat stores nothing twice."""
    return []
