"""Yes or no on the command line: as a flag, or as a question."""

import sys
from typing import Annotated

from cyclopts import Parameter

Flag = Annotated[bool, Parameter(negative="")]  # it has no --no-… form


def agrees(question: str) -> bool:
    """Ask on standard error, since standard output may be a file. The end of the input is a no."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")
