"""What an HTTP error of any provider means for Baton."""

import re
from dataclasses import dataclass

import httpx2

from bot.model.provider import (
    CannotServe,
    KeyRefused,
    ModelFailure,
    ModelUnavailable,
    OutOfCredit,
    PromptTooLong,
    RequestRejected,
    UnknownModel,
)
from bot.text.strings import shorten
from storage.credentials import masked

NO_ANSWER = "no answer"
_ABOUT_MEDIA = re.compile(r"\b(?:images?|image_url|pdf|document|multimodal|vision)\b", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile(r"response_format|json_schema|structured output", re.IGNORECASE)
_NO_CREDIT = re.compile(
    r"credit balance|usage limits|insufficient[ _](?:credit|balance|funds|quota)|out of credits|available credits"
    r"|key limit|spend(?:ing)?[ _](?:cap|limit)|monthly limit|budget (?:has been |limit )?exceeded|exceeded ?budget",
    re.IGNORECASE,
)
_RETIRED = re.compile(
    r"model\b.{0,100}\b(?:decommissioned|retired|deprecated|no longer (?:available|supported)|end of its life)"
    r"|not a valid model|invalid model|model_not_found",
    re.IGNORECASE,
)
_CANNOT_LOAD = re.compile(
    r"\bmemory\b|\bv?ram\b|(?:failed|unable) to load (?:the )?model|error loading model", re.IGNORECASE
)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|maximum prompt length|max_model_len"
    r"|input tokens? (?:count|exceed)|too many (?:input )?tokens(?!,| per)|`inputs` tokens"
    r"|reduce (?:the length of the messages|your message size)",
    re.IGNORECASE,
)
# How servers word their window, and their count of the prompt.
_WINDOW = re.compile(
    r"(?:maximum (?:context|prompt|model) length (?:is|of)|context (?:size|length|window)(?: is| of(?: only)?)?|n_ctx"
    r"|max_model_len|tokens allowed|limit of|\): limit|must be <=)\W{1,4}(\d{4,8})|> ?(\d{4,8})|(\d{4,8}) maximum",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"(?:request \(|too long: |contains (?:at least )?|resulted in |token count \(|context limit: "
    r"|request has )(\d{3,8})|(\d{3,8}) (?:in the messages|`inputs` tokens)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ProviderLabels:
    """What an error calls a provider, and the settings that hold its key and address."""

    name: str
    key: str
    url: str


def local_http() -> httpx2.AsyncClient:
    """An HTTP client for a server on the team's own machines.

    No proxy may come between, and no connection is used again: llama.cpp can close one just as it is.
    """
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.AsyncClient(trust_env=False, timeout=httpx2.Timeout(None, connect=5), limits=limits)


def failure(labels: ProviderLabels, model: str, status: int, text: str, headers: httpx2.Headers) -> Exception:
    """The error to raise for a refusal. Servers agree on few statuses, so its words count too."""
    text = masked(text[:4_000])  # some quote the key
    reason = f"the model's service said “{shorten(text, 300) or status}”"
    if status == 402 or (status in (400, 401, 403, 429) and _NO_CREDIT.search(text)):
        return OutOfCredit(f"the {labels.name} account is out of credit: {reason}")
    if status == 500 and _CANNOT_LOAD.search(text):
        return CannotServe(f"{reason}. Whoever runs Baton can free memory there, or pick a smaller model")
    if status in (400, 413, 422, 500) and _TOO_LONG.search(text):
        return PromptTooLong(reason, window=_number(_WINDOW, text), counted=_number(_COUNTED, text))
    if status == 410 or (status in (400, 403, 404) and _RETIRED.search(text)):
        return UnknownModel(f"{reason}. Whoever runs Baton must name another model than {model}")
    about_media = status == 413 or bool(_ABOUT_MEDIA.search(text))
    # llama.cpp refuses an image or a schema with status 500, and OpenRouter with 404.
    names_a_part = about_media or bool(_ABOUT_SCHEMA.search(text))
    if status in (400, 413, 422) or (names_a_part and status in (404, 500, 501)):
        return RequestRejected(reason, about_media)
    if status in (408, 409, 429) or status >= 500:
        wait = headers.get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
        is_worded = text and not text.lstrip().startswith("<")  # a proxy's error is a web page
        return ModelUnavailable(f"status {status}: {shorten(text, 200)}" if is_worded else f"status {status}", seconds)
    if status == 404:
        return UnknownModel(f"the model's service does not know {model}: check BATON_MODEL and {labels.url}")
    if status == 401:
        return KeyRefused(f"the model's service does not accept {labels.key}")
    if status == 403:
        return KeyRefused(f"{reason}: check {labels.key}")
    return ModelFailure(reason)


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    match = pattern.search(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return int(match[match.lastindex or 0]) if match else None
