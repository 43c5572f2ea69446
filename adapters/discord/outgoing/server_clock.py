"""Discord's own time, from the Date header of its responses."""

import time
from email.utils import parsedate_to_datetime

import aiohttp

_PRECISION_SECONDS = 2  # the header has whole seconds, and takes a moment to arrive


class ServerClock:
    """Tells how a time from this machine's clock compares with the times of Discord's messages."""

    def __init__(self) -> None:
        self._ahead = 0.0  # how far this machine's clock is ahead of Discord's
        self.trace = aiohttp.TraceConfig()  # for the client's session
        self.trace.on_request_end.append(self._read_date)

    def earliest(self, dated: float) -> float:
        """The earliest that Discord can have dated a message which this machine dated so.

        A date in the future came from a fast clock that has since been put back, and says nothing.
        """
        if dated > time.time() + _PRECISION_SECONDS:
            return 0.0
        if self._ahead > _PRECISION_SECONDS:
            return dated - self._ahead - _PRECISION_SECONDS
        return dated

    async def _read_date(self, _session: object, _context: object, ended: aiohttp.TraceRequestEndParams) -> None:
        date = ended.response.headers.get("Date")
        if date and "Age" not in ended.response.headers:  # a cached file has an old one
            self._ahead = time.time() - parsedate_to_datetime(date).timestamp()
