"""Where servers differ on OpenAI's two APIs. Baton sends the usual form until a refusal names one of these."""

import re
from enum import Enum


class Quirk(Enum):
    """One way in which a server differs. Its value is a pattern for the words by which its refusal is known."""

    NEEDS_RESPONSES = r"v1/responses|responses (?:api|endpoint)"
    NO_MAX_TOKENS = r"\bmax_tokens"
    NO_MAX_COMPLETION_TOKENS = r"max_(?:completion_)?tokens"
    NO_MAX_OUTPUT_TOKENS = r"max_output_tokens"
    NO_STREAM_OPTIONS = r"stream_options|include_usage"
    NO_STOP = r"['\"`]stop['\"`]"
    NO_CACHE_MARKS = r"cache_control"
    NO_REASONING_BACK = (
        r"(?:reasoning(?:_content|_details)?|extra_content)\b.{0,60}(?:unsupported|not permitted|forbidden)"
    )
    NO_ENCRYPTED_REASONING = r"encrypted content is not supported|['\"`]include['\"`]"
    NEEDS_SIGNATURES = r"thought[ _]?signature"
    NEEDS_SHORT_IDS = r"tool call id.{0,80}length of 9"  # Mistral
    NO_USER_AFTER_TOOL = r"role 'user' after role 'tool'"  # Mistral


def quirks_named(refusal: str) -> list[Quirk]:
    """The quirks that a refusal may point to, the likeliest first."""
    return [quirk for quirk in Quirk if re.search(quirk.value, refusal, re.IGNORECASE)]
