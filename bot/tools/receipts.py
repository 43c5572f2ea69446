"""One answer's receipts are one post. Each is stored with its change, and all are posted when the turn ends."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from bot.platform import Button, Item, Post
from bot.runtime.jobs import Commit
from bot.tools.tool import ToolContext
from storage.conversation.turns import CallOutcome, Turn, TurnOutcome


async def post_receipt(commit: Commit, ctx: ToolContext, post: Post) -> None:
    """Have a tool's receipt posted. Call it in the commit of the change, so that neither comes alone."""
    if ctx.turn.outcome == TurnOutcome.OPEN and not ctx.is_approved:
        ctx.turn.notes.receipts.append(_posts().dump_json(post).decode())
        stored = await commit.tx.turns.get(ctx.turn.id)
        if stored:  # the rest of the turn is stored with the model's next reply
            stored.notes.receipts = ctx.turn.notes.receipts
            stored.notes.outcomes[ctx.call_id] = ctx.turn.notes.outcomes.get(ctx.call_id, CallOutcome.DONE)
            await commit.tx.turns.save(stored)
    elif post.only_for:
        commit.post(post)
    else:  # with a title, it creates its thread where that is needed
        commit.post(replace(post, title=ctx.thread.title))


def held_receipts(turn: Turn) -> list[Post]:
    """A post for everyone and one for the asker alone, or as many of those as the turn has receipts for."""
    by_reader: dict[str, list[Post]] = {}
    for stored in turn.notes.receipts:
        post = _posts().validate_json(stored)
        by_reader.setdefault(post.only_for, []).append(post)
    return [_as_one_post(posts) for posts in by_reader.values()]


def _as_one_post(receipts: list[Post]) -> Post:
    if len(receipts) == 1:
        return receipts[0]
    items = []
    for number, receipt in enumerate(receipts, 1):
        buttons = tuple(_numbered(button, number) for button in receipt.buttons)
        items += [Item(f"**{number}.** {receipt.text}", buttons), *receipt.items]
    return replace(receipts[0], text="", items=tuple(items), buttons=())


def _numbered(button: Button, number: int) -> Button:
    """Some platforms put all of a post's buttons at its end, so each must say which receipt it is for."""
    if "#" in button.label:
        return button
    return replace(button, label=f"{button.label} {number}")


@cache
def _posts() -> TypeAdapter[Post]:
    return TypeAdapter(Post)
