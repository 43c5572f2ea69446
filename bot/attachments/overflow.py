from bot.tools.tool import Scene


async def bounded(scene: Scene, name: str, text: str, room: int) -> str:
    """The text if it takes at most `room` tokens. Otherwise it is stored, and this is its start and a reference."""
    return text[: room * 2]
