"""The `baton` command, with a clock that is off by the seconds in the file `clock`. SIGUSR1 has it read that again."""

import os
import signal
import time
from pathlib import Path

from tests.forked import as_if_started

true_time, offset = time.time, 0.0


def set_clock(*_):
    global offset
    offset = float(Path("clock").read_text())


def run():
    signal.signal(signal.SIGUSR1, set_clock)
    time.time = lambda: true_time() + offset

    from adapters.cli.main import main

    main()


def run_forked(arguments, env, folder, log):
    as_if_started(arguments, env, folder, [os.devnull, log, log])
    run()


if __name__ == "__main__":
    run()
