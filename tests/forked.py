"""Runs `baton` as a process that is forked from one with its libraries loaded. Loading them takes seconds."""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["pytest", "adapters.cli.main", "adapters.cli.serving", "anthropic", "sqlalchemy.dialects.postgresql"]
)


def run_baton(arguments, stdin, env, cwd, timeout):
    with TemporaryDirectory() as folder:
        Path(folder, "stdin").write_text(stdin, encoding="utf-8")
        (process := PROCESSES.Process(target=_main, args=(arguments, env, cwd, folder))).start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise TimeoutError(arguments)
        out, err = (Path(folder, name).read_text(encoding="utf-8") for name in ("stdout", "stderr"))
    return CompletedProcess(arguments, process.exitcode, out, err)


def as_if_started(arguments, env, cwd, streams):
    """Give a forked process what a new one would get. `streams` are the files for its input, output and errors."""
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, (path, mode) in enumerate(zip(streams, "raa", strict=True)):
        with open(path, mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin, sys.argv = open(0, encoding="utf-8"), ["baton", *arguments]  # noqa: SIM115


def _main(arguments, env, cwd, folder):
    as_if_started(arguments, env, cwd, [Path(folder, name) for name in ("stdin", "stdout", "stderr")])
    from adapters.cli.main import main

    main()
