"""Reads what a call used, as either OpenAI API reports it, with what routers add."""

import math
from typing import Any

from bot.model.provider import Usage


def usage_of(used: dict[str, Any] | None) -> Usage | None:
    """None if the server has not counted the prompt."""
    used = used or {}
    prompt = used.get("prompt_tokens") or used.get("input_tokens")
    if not prompt:
        return None
    details = used.get("prompt_tokens_details") or used.get("input_tokens_details") or {}
    reads = min(prompt, details.get("cached_tokens") or 0)
    writes = min(prompt - reads, details.get("cache_write_tokens") or used.get("cache_creation_input_tokens") or 0)
    output = used.get("completion_tokens") or used.get("output_tokens") or 0
    dollars = _dollars(used.get("cost"))
    if used.get("is_byok"):  # OpenRouter's figure is then only its fee
        dollars += _dollars((used.get("cost_details") or {}).get("upstream_inference_cost"))
    return Usage(
        fresh=prompt - reads - writes,
        cache_writes=writes,
        cache_reads=reads,
        output=max(output, (used.get("total_tokens") or 0) - prompt),  # Gemini counts its thinking only in the total
        dollars=dollars,
    )


def _dollars(figure: object) -> float:
    if isinstance(figure, int | float) and 0 < figure < math.inf:
        return figure
    return 0
