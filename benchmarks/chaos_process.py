"""A real `baton run`, as a child process whose output goes to a file."""

import asyncio
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.chaos_clock import run_forked
from tests.standins.slack import APP_TOKEN, BOT_TOKEN

ROOT = Path(__file__).resolve().parent.parent
CAPS = [f"{who}_{span}_cap" for who in ("workspace", "channel", "person") for span in ("daily", "monthly")]


def environment(model, slack):
    foreign = ("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        **{f"BATON_{cap.upper()}": "1000000" for cap in CAPS},
        "PYTHONPATH": str(ROOT),
        "BATON_SEMANTIC": "false",
        "ANTHROPIC_API_KEY": "sk-ant-standin",
        "ANTHROPIC_BASE_URL": model.url,
        "SLACK_BOT_TOKEN": BOT_TOKEN,
        "SLACK_APP_TOKEN": APP_TOKEN,
        "SLACK_API_URL": f"{slack.url}/slack/",
    }


class Process:
    def __init__(self, folder, env, arguments=("run",), home=None):
        folder.mkdir(parents=True)
        self.log, self.paused = folder / "log", False
        self._folder, self._env = folder, env | {"BATON_HOME": str(home or folder / "home")}
        self._arguments = arguments
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self._logged_from, self._is_up = log.tell(), False
            self._child = self._launch(log)
        self._killed, self.pid = False, self._child.pid

    def _launch(self, log):
        command = [sys.executable, "-m", "benchmarks.chaos_clock", *self._arguments]
        return subprocess.Popen(command, env=self._env, cwd=self._folder, stdout=log, stderr=log)

    def is_up(self):
        self._is_up = self._is_up or b"Baton is running" in self.log.read_bytes()[self._logged_from :]
        return self._is_up

    def kill(self):
        self._killed = True
        self._child.kill()
        self._child.wait()

    def pause(self, paused):
        self.paused = paused
        self._child.send_signal(signal.SIGSTOP if paused else signal.SIGCONT)

    def set_clock(self, offset):
        (self._folder / "clock").write_text(str(offset))
        self._child.send_signal(signal.SIGUSR1)

    def fill_disk(self, is_full):
        """For this process alone, and for all its files, the log included. It needs Linux."""
        _, most = resource.prlimit(self.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (1 if is_full else most, most))

    async def output_of(self, *arguments):
        """Run another command in the same home."""
        command = [sys.executable, "-m", "benchmarks.chaos_clock", *arguments]
        pipe = subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            *command, env=self._env, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
        output, errors = await child.communicate()
        if child.returncode:
            raise RuntimeError(f"baton {' '.join(arguments)} failed:\n{errors.decode()[-3000:]}")
        return output.decode()

    def check(self):
        if not self._killed and self._child.poll() is not None:
            raise RuntimeError(f"Baton ended with status {self._child.returncode}:\n{self.log.read_text()[-3000:]}")

    def resident_megabytes(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._child.pid)])) / 1024


class ForkedProcess(Process):
    """It is forked from a process that has loaded the libraries, which would take seconds at each restart."""

    def _launch(self, log):
        return _Fork(self._arguments, self._env, self._folder, self.log)


class _Fork:
    """As much of `Popen` as `Process` uses."""

    def __init__(self, *arguments):
        process = multiprocessing.get_context("forkserver").Process(target=run_forked, args=arguments)
        process.start()
        self._process, self.pid, self.kill, self.wait = process, process.pid, process.kill, process.join

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


async def comes_true(condition, seconds, processes, pause=0.02):
    deadline = time.monotonic() + seconds
    while not condition():
        for process in processes:
            process.check()
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(pause)
    return True
