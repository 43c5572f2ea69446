"""How far a subagent may go."""

from enum import StrEnum

AT_ONCE = 4  # in one turn, at each depth
IN_A_TURN = 24
DEPTH = 2
STEPS = 12  # calls to the model
SERVER_STEPS = 3  # the provider counts a server tool's uses anew in each request
SECONDS = 600  # divided by the depth, so that a parent outlasts its child
DOLLARS = 2.0  # for a subagent and all below it
LARGE_BUDGET = 180_000  # tokens, for pages and PDFs
LAST_CALL_SHARE = 0.7  # of the budget; past it another round of results might not fit

SEARCHES = 5
FETCHES = 4
PAGE_TOKENS = 20_000
PDF_BYTES = 20 << 20  # in base64 it must stay under the API's 32 MB
UPLOADS = 10  # of a thread's attachments, to the sandbox
FILES = 5  # from one reply
FILE_BYTES = 8 << 20


class Ending(StrEnum):
    """Why a subagent stopped."""

    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"
    STEPS = "out of steps"
    TIME = "out of time"
    SPEND = "over its spending limit"
    ROOM = "out of room"
