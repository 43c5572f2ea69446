"""What a model cannot do: how a request does without it, and how people are told."""

import json
from dataclasses import replace

from bot.model.provider import Model, Request, SystemText
from bot.settings import Ability
from bot.text.strings import tokens
from storage.conversation.steps import Block, Media, Step, Text, ToolCall, ToolResult, blocks_in

LEAST_REPLY = 256  # tokens
PROMPT_SHARE = 0.9  # of a window
REPLY_SHARE = 0.75  # of what the prompt leaves
_WITHOUT: dict[Ability, str] = {
    "web": "search the web",
    "code": "run code",
    "images": "see images",
    "pdfs": "see a PDF's pages (it gets their text)",
    "schemas": "be held to a schema (it is asked in words, and its reply is checked)",
}


def limits_in_words(model: Model) -> str:
    """What a model cannot do, in one sentence, or nothing for one that can do everything."""
    if not model.can("tools"):
        return "It calls no tools and sees no images, so it can only talk. Summaries quote people's words."
    *others, last = [words for ability, words in _WITHOUT.items() if not model.can(ability)] or [""]
    if last:
        return f"It cannot {', '.join(others)}{' or ' if others else ''}{last}."
    return ""


def can_serve(model: Model, request: Request) -> bool:
    """Whether a model has the abilities that a request needs.

    Without the web or a sandbox that its task needs, a model would make the result up.
    """
    needs: dict[Ability, bool] = {
        "web": bool(request.web),
        "code": request.sandbox is not None,
        "pdfs": any(media.citable for media in blocks_in(request.steps, Media)),
    }
    return all(model.can(ability) for ability, is_needed in needs.items() if is_needed)


def fit_to_model(request: Request, model: Model) -> Request:
    """The request as this model can take it. It may have been laid out for another, as for a fallback."""
    if model.cannot or not model.can("tools"):
        steps = [Step(step.role, [_plainer(block, model) for block in step.content]) for step in request.steps]
        request = replace(request, steps=steps, tools=request.tools if model.can("tools") else [])
    if request.shape and not model.can("schemas"):
        request = replace(request, system=[*request.system, SystemText(request.shape_in_words)], shape=None)
    if request.size > model.window * PROMPT_SHARE:
        request = _latest_part(request, int(model.window * PROMPT_SHARE))
    # Some servers count the prompt and the longest reply together, and the prompt may be larger than it seems.
    reply_room = max(LEAST_REPLY, int((model.window - request.size) * REPLY_SHARE))
    return replace(request, max_tokens=min(request.max_tokens, reply_room))


def _plainer(block: Block, model: Model) -> Block:
    if isinstance(block, Media) and not model.can("images" if block.media_type.startswith("image/") else "pdfs"):
        return Text(block.text or "(You cannot see this file. Say so if it matters.)")
    if isinstance(block, ToolCall) and not model.can("tools"):
        return Text(f"(I used {block.name} with {json.dumps(block.arguments, ensure_ascii=False)}.)")
    if isinstance(block, ToolResult) and not model.can("tools"):
        return Text(f"Result: {block.text}")
    return block


def _latest_part(request: Request, room: int) -> Request:
    """Leaves out the oldest turns until the rest fits. The last turn stays whole."""
    fitting = request
    left = request.size
    for index, step in enumerate(request.steps):
        if step.role == "user" and not blocks_in([step], ToolResult):
            fitting = replace(request, steps=request.steps[index:], expected=max(left, 1))
            if left <= room:
                break
        left -= sum(tokens(block.text) for block in step.content if isinstance(block, Text | ToolResult))
    return fitting
