"""The proxy on the way to a platform, and the moving of files, at no address but those that the platform owns."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from yarl import URL

from bot.errors import SetupError
from bot.platform import Refused, TooLarge, Unavailable

_TIMEOUT = aiohttp.ClientTimeout(total=120, sock_connect=10, sock_read=30)
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_HOPS = 4


def proxy_for(url: URL) -> str | None:
    """The proxy that the environment names for an address."""
    proxies = getproxies_environment()
    name = next((name for name in ("https", "http", "all") if name in proxies), None)
    if not name or proxy_bypass_environment(f"{url.host}:{url.port}", proxies):
        return None
    address = proxies[name] if "://" in proxies[name] else f"http://{proxies[name]}"
    if not address.lower().startswith(("http://", "https://")):
        raise SetupError(  # without the address, which may hold a password
            f"{name.upper()}_PROXY is a {address.partition(':')[0]} proxy, and Slack and Discord can only be reached "
            "through an HTTP one. Set HTTPS_PROXY to an http:// address, or NO_PROXY=* to connect directly."
        )
    return address


class Missing(Refused):
    """The address leads to no file, which is also how an expired one looks."""


@dataclass(frozen=True, slots=True)
class FileHosts:
    """The hosts that a platform's files may be fetched from and sent to."""

    names: Collection[str]
    api: URL  # the operator's own choice, so it is trusted whatever its scheme and port

    async def download(self, address: str, limit: int, token: str = "") -> bytes:
        first = self._checked(address)
        url = first
        async with _session() as session:
            for _ in range(_MOST_HOPS):
                headers = {"Authorization": f"Bearer {token}"} if token and _site(url) == _site(first) else {}
                async with session.get(url, headers=headers, allow_redirects=False, proxy=proxy_for(url)) as response:
                    if response.status not in _REDIRECTS:
                        return await _read(response, limit)
                    url = self._checked(response.headers.get("Location", ""), base=url)
        raise Refused("the file's address redirects too often")

    async def upload(self, address: str, data: bytes) -> None:
        url = self._checked(address)
        async with (
            _session() as session,
            session.post(url, data=data, allow_redirects=False, proxy=proxy_for(url)) as sent,
        ):
            _check_status(sent)

    def _checked(self, address: str, base: URL | None = None) -> URL:
        try:
            url = base.join(URL(address)) if base else URL(address)
            known = _site(url) in (_site(self.api), *(("https", name, 443) for name in self.names))
        except ValueError:
            known = False
        if not known or url.user or url.password:
            raise Refused("the file is not on the platform's own servers, or Baton may not read it")
        return url


def _site(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


@asynccontextmanager
async def _session() -> AsyncIterator[aiohttp.ClientSession]:
    try:
        async with aiohttp.ClientSession(timeout=_TIMEOUT) as session:
            yield session
    except (aiohttp.ClientError, TimeoutError) as error:
        # Not the error's text, which can hold a signed address.
        raise Unavailable(f"the file's transfer broke off ({type(error).__name__})") from None


def _check_status(response: aiohttp.ClientResponse) -> None:
    reason = f"the file server answered HTTP {response.status}"
    if response.status == 429 or response.status >= 500:
        raise Unavailable(reason)
    if response.status in (403, 404):
        raise Missing(reason)
    if response.status != 200:
        raise Refused(reason)


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes:
    _check_status(response)
    # An attached HTML file is served as a download, and a login page is not.
    if response.content_type == "text/html" and "Content-Disposition" not in response.headers:
        raise Refused("a login page came instead of the file, so Baton may not read it")
    data = bytearray()
    async for chunk in response.content.iter_chunked(65_536):
        data += chunk
        if len(data) > limit:
            raise TooLarge(limit)
    return bytes(data)
