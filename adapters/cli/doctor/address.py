"""Tells a wrong address from a server of models that only lacks a list of them."""

from http import HTTPStatus

import httpx2

from bot.settings import ProviderSettings

SECONDS = 5
_PATHS = {"anthropic": ["v1/messages"], "openai": ["chat/completions", "responses"]}


async def is_dead_end(server: ProviderSettings) -> bool:
    """Whether the path that answers come from is missing. The requests have no body and no key, so they are free."""
    if not server.url or server.kind not in _PATHS:
        return False
    async with httpx2.AsyncClient(trust_env=not server.is_local, timeout=SECONDS) as http:
        for path in _PATHS[server.kind]:
            url = f"{server.url.rstrip('/')}/{path}"
            try:
                for method in ("GET", "POST"):  # most servers answer the first with 405, and some with 404
                    if (await http.request(method, url)).status_code != HTTPStatus.NOT_FOUND:
                        return False
            except httpx2.HTTPError:
                return False
    return True
