from bot.model.client import Block
from storage.store import Store


async def file_blocks(store: Store, ids: list[int], room: int) -> list[Block]:
    """One message's files as content blocks within `room` tokens; with 0, only their names and references."""
    return []


def media_tokens(block: Block) -> int:
    """What an image or a document block costs, erring high."""
    return 1_600
