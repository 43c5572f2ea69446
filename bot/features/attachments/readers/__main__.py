"""Reads one file from standard input, and writes its `Contents`, or why it has none, to standard output as JSON."""

import json
import sys
from base64 import b64encode
from dataclasses import asdict

from bot.features.attachments.readers.contents import MAX_MEMORY_MEGABYTES, Unreadable
from bot.features.attachments.readers.kinds import read


def _outcome() -> object:
    if sys.platform == "linux":  # other systems have no such limit, or do not keep it
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if not 0 <= hard < MAX_MEMORY_MEGABYTES << 20:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MEGABYTES << 20, hard))
    try:
        return asdict(read(sys.stdin.buffer.read()))
    except Unreadable as reason:
        return str(reason)


if __name__ == "__main__":
    # A library may print.
    output = sys.stdout.buffer
    sys.stdout = sys.stderr
    text = json.dumps(_outcome(), ensure_ascii=False, default=lambda data: b64encode(data).decode())
    output.write(text.encode(errors="replace"))
    output.flush()
