"""Cuts a post that is too long into posts that each fit."""

from dataclasses import replace

from bot.platform import MAX_ITEMS, Item, Post
from bot.text.splitting import Fits, split


def paginate(post: Post, fits: Fits) -> list[Post]:
    """Posts that each fit. The keys after the first end in #1, #2 and so on, and the last has the post's buttons."""
    if len(post.items) <= MAX_ITEMS and fits(post.full_text):
        return [post]
    pages = [replace(post, text=text, items=(), buttons=(), feedback=None) for text in split(post.text, fits) or [""]]
    for item in post.items:
        # In `full_text`, a line break comes before every item.
        *start, end = split(item.text, lambda text: fits("\n" + text)) or [""]
        for part in (*map(Item, start), Item(end, item.buttons)):
            page = replace(pages[-1], items=(*pages[-1].items, part))
            if len(page.items) <= MAX_ITEMS and fits(page.full_text):
                pages[-1] = page
            else:
                pages.append(replace(page, text="", items=(part,)))
    pages[-1] = replace(pages[-1], buttons=post.buttons, feedback=post.feedback)
    for number in range(1, len(pages)):
        key = f"{post.key}#{number}" if post.key else ""
        pages[number] = replace(pages[number], key=key, pings=())
    return pages
