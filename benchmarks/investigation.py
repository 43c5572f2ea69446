"""Plants facts in one long thread of real chat, and compares Baton with keeping only the latest turns.

python benchmarks/investigation.py CHAT_LOG [--model none|local|claude]

Filler turns are scripted, and side calls fail unless the model is Claude. A fact has reached the model if the
word that answers its question is in the request, and is verbatim if its whole sentence is. Both sides' tokens are
counted with Baton's estimate, so that their budgets are the same. The facts are model-written.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import aiohttp
import structlog
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.app import build
from bot.model.provider import Models
from tests.team import claude_at

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # the worlds are not installed with Baton

from adapters.cli.download import shown_local_model
from benchmarks.facts import SETS, Fact
from benchmarks.replay import SPOKEN
from bot.errors import SetupError
from bot.settings import Settings
from bot.text.strings import tokens
from tests.standins.model import Model, blocks, error
from tests.team import FastClock
from tests.worlds.slack import slack_world

PEOPLE = ("alice", "bob", "carol", "dave")
KINDS = ("all", "identifier", "plain")
INSTRUCTIONS = "You are an assistant in a team's chat thread. Answer the last question briefly, from the thread."


@dataclass
class Turn:
    lines: list  # who says what; the last line mentions Baton
    reply: str
    asks: Fact | None = None


def holds(text, fact):
    return bool(re.search(rf"(?<![a-z\d]){re.escape(fact.answer)}", text, re.IGNORECASE))


def plan(chat, facts, length, seed):
    """A fact for every ten turns, each asked about at least a fifth of the thread later."""
    rng, gap, count = random.Random(seed), length // 5, min(length // 20, len(facts) // 2)
    for fact in facts:
        if [text for f in facts for text in (f.statement, f.question) if holds(text, fact)] != [fact.statement]:
            raise SetupError(f"{fact.answer} must be in its own statement, and in no other statement or question.")
    chat = [line for line in chat if not line.startswith("!") and not any(holds(line, fact) for fact in facts)]
    if not chat:
        raise SetupError("The log has no lines such as: [12:18] <alice> hello")

    def stretch(size):
        start = rng.randrange(len(chat))
        return [chat[(start + n) % len(chat)] for n in range(size)]

    turns = [
        Turn([(rng.choice(PEOPLE), line) for line in stretch(rng.randint(2, 4))], " ".join(stretch(rng.randint(8, 30))))
        for _ in range(length)
    ]
    chosen = [fact for kind in KINDS[1:] for fact in rng.sample([f for f in facts if f.kind == kind], count)]
    planted = rng.sample(range(1, length - gap), len(chosen))
    free = set(range(length)) - set(planted)
    for at, fact in sorted(zip(planted, chosen, strict=True), reverse=True):
        lines = turns[at].lines
        lines[rng.randrange(len(lines))] = rng.choice(PEOPLE), fact.statement
        free.remove(asked := rng.choice(sorted(n for n in free if n >= at + gap)))
        turns[asked] = Turn([(rng.choice(PEOPLE), fact.question)], "Let me come back to that.", fact)
    return turns


def text_in(content):
    """What the model reads in a system prompt or a message."""
    return "\n".join(
        block.get("text") or json.dumps(block.get("input", "")) + text_in(block.get("content"))
        for block in blocks(content)
    )


def prompt_of(body):
    return "\n".join([text_in(body.get("system")), *(text_in(message["content"]) for message in body["messages"])])


def size_of(body):
    return tokens(prompt_of(body)) + (tokens(json.dumps(body["tools"])) if body.get("tools") else 0)


@dataclass(frozen=True)
class Endpoint:
    """A server of the Messages API, which the relay passes the questions to."""

    base_url: str | None
    api_key: str
    model: str
    helper_model: str
    window: int = 200_000
    capable: bool = True
    size: float | None = None


class Relay(Model):
    """Scripts the filler turns, passes the questions to the real model if there is one, and keeps the score."""

    def __init__(self, real, session):
        super().__init__()
        self.real, self.session = real, session
        self.rows, self.tokens, self.largest = [], 0, 0

    def begin(self, turn):
        self.turn, self.prompts, self.said, self.trouble = turn, [], "", ""

    def end(self):
        if self.trouble or not self.prompts:
            raise SetupError(self.trouble or f"The model was not asked about: {self.turn.lines[-1][1]}")
        if fact := self.turn.asks:
            reached, right = any(holds(prompt, fact) for prompt in self.prompts), holds(self.said, fact)
            whole = any(fact.statement in prompt for prompt in self.prompts)
            self.rows.append({**fact._asdict(), "reached": reached, "verbatim": whole})
            if self.real:
                self.rows[-1] |= {"right": right, "said": self.said}
                print(f"question {len(self.rows)}: reached {reached}, right {right}", file=sys.stderr)  # a run is long

    async def _messages(self, request):
        return await self.respond(await request.json())

    async def respond(self, body):
        side = "format" in body.get("output_config", {})
        if side and not (self.real and self.real.capable):
            return error(529, "overloaded_error", "Overloaded")
        self.tokens += (size := size_of(body))
        if side:
            return await self._forward(body)
        self.prompts.append(prompt_of(body))
        self.largest = max(self.largest, size)
        # The local model is slow and calls no tools, so without the fact its answer could only be a guess.
        if self.real and self.turn.asks and (self.real.capable or holds(self.prompts[-1], self.turn.asks)):
            response = await self._forward(body)
            events = [json.loads(line[5:]) for line in response.text.split("\n") if line.startswith("data:")]
            self.said = "".join(event.get("delta", {}).get("text", "") for event in events)
            return response
        self.said = self.turn.reply
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": [{"type": "text", "text": self.said}], "stop_reason": "end_turn"}
        return self._stream(message | {"usage": {"input_tokens": size, "output_tokens": tokens(self.said)}})

    async def _forward(self, body):
        url = f"{(self.real.base_url or 'https://api.anthropic.com').rstrip('/')}/v1/messages"
        headers = {"x-api-key": self.real.api_key, "anthropic-version": "2023-06-01"}
        for pause in (0, 5, 20, 60):
            await asyncio.sleep(pause)
            try:
                async with self.session.post(url, json=body, headers=headers) as response:
                    status, text = response.status, await response.text()
            except (aiohttp.ClientError, TimeoutError) as trouble:
                status, text = 503, repr(trouble)
            if status == 200:
                return web.Response(text=text, content_type="text/event-stream")
            if status != 429 and status < 500:
                break
        self.trouble = f"The model answered {status}: {text}"  # ends the run, or it would count as a wrong answer
        return error(400, "invalid_request_error", self.trouble)

    def score(self):
        groups = {kind: [row for row in self.rows if kind in ("all", row["kind"])] for kind in KINDS}
        measures = ("reached", "verbatim", "right") if self.real else ("reached", "verbatim")
        counts = {m: {k: [sum(row[m] for row in rows), len(rows)] for k, rows in groups.items()} for m in measures}
        return counts | {"input_tokens": self.tokens, "largest_request": self.largest, "questions": self.rows}


async def with_baton(turns, relay, settings, endpoint):
    app = web.Application(client_max_size=64 << 20)
    app.add_routes(relay.routes())
    async with TestServer(app) as server, slack_world() as world:
        main = claude_at(str(server.make_url("")), settings).main
        main = replace(main, name=endpoint.model, window=endpoint.window, capable=endpoint.capable)
        main = replace(main, size=endpoint.size, is_local=endpoint.size is not None)
        models = Models(main, replace(main, name=endpoint.helper_model))
        async with build(settings, [world.platform], models, clock=FastClock()) as baton:
            await world.serve(baton.intake)
            thread = None
            for turn in turns:
                relay.begin(turn)
                for number, (author, text) in enumerate(turn.lines, 1):
                    said = await world.say(text, by=author, thread=thread, mention=number == len(turn.lines))
                    thread = thread or said.place
                    await baton.runner.settled()
                relay.end()
    return relay.score()


async def with_latest_turns(turns, relay, budget, endpoint):
    options = {"model": endpoint.model, "system": INSTRUCTIONS, "stream": True}
    options |= {"max_tokens": 16_000 if endpoint.capable else 200}
    messages = []
    for turn in turns:
        relay.begin(turn)
        text = f"Question: {turn.asks.question}" if turn.asks else "\n".join(f"{a}: {t}" for a, t in turn.lines)
        messages.append({"role": "user", "content": text})
        while size_of(body := options | {"messages": messages}) > budget and len(messages) > 1:
            del messages[:2]
        await relay.respond(body)
        relay.end()
        messages.append({"role": "assistant", "content": relay.said.strip() or "(no answer)"})
    return relay.score()


async def measure(turns, model, budget):
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings, real = Settings(home=home, semantic=False, **({"context_budget": budget} if budget else {})), None
        if model == "claude":
            if not (key := os.environ.get("ANTHROPIC_API_KEY")):
                raise SetupError("--model claude needs ANTHROPIC_API_KEY.")
            real = Endpoint(os.environ.get("ANTHROPIC_BASE_URL") or None, key, settings.model, settings.helper_model)
        elif model != "none":
            name = settings.local_model
            server = await stack.enter_async_context(shown_local_model(name))
            real = Endpoint(server.address, server.key, name, name, server.window, server.calls_tools, server.size)
        endpoint = real or Endpoint(None, "key", settings.model, settings.helper_model)
        budget = min(settings.context_budget, endpoint.window * 9 // 10)
        timeout = aiohttp.ClientTimeout(total=900)
        session = await stack.enter_async_context(aiohttp.ClientSession(timeout=timeout, trust_env=model == "claude"))
        return {
            "model": real.model if real else "none",
            "turns": len(turns),
            "thread_tokens": sum(tokens(" ".join([*(text for _, text in t.lines), t.reply])) for t in turns),
            "budget": budget,
            "baton": await with_baton(turns, Relay(real, session), settings, endpoint),
            "latest_turns": await with_latest_turns(turns, Relay(real, session), budget, endpoint),
        }


def show(report):
    def row(label, cells):
        print(f"{label:24}" + "".join(f"{cell:>14}" for cell in cells))

    print("{turns} turns, {thread_tokens:,} tokens; budget {budget:,}; model {model}\n".format(**report))
    sides = report["baton"], report["latest_turns"]
    row("", ("Baton", "latest turns"))
    for name in ("reached", "verbatim", "right"):
        for kind in sides[0].get(name, ()):
            row(f"{name}, {kind}", ("{}/{}".format(*side[name][kind]) for side in sides))
    for name in ("input_tokens", "largest_request"):
        row(name.replace("_", " "), (f"{side[name]:,}" for side in sides))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", type=Path, help="lines such as: [12:18] <alice> hello")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=500, help="the facts and their gap scale with this")
    parser.add_argument("--model", choices=["none", "local", "claude"], default="none")
    parser.add_argument("--budget", type=int, help="tokens in one request; Baton's default if not given")
    parser.add_argument("--facts", choices=SETS, default="main")
    parser.add_argument("--json", action="store_true", help="with the outcome of each question")
    arguments = parser.parse_args()
    if arguments.turns < 20 or (arguments.budget is not None and arguments.budget < 4_000):
        parser.error("--turns must be at least 20, and --budget at least 4000")
    try:
        log = arguments.log.read_text(encoding="utf-8", errors="replace")
    except OSError as trouble:
        parser.error(f"cannot read {arguments.log}: {trouble.strerror}")
    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger("warning"),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
    chat = [match[2] for line in log.splitlines() if (match := SPOKEN.match(line))]
    try:
        script = plan(chat, SETS[arguments.facts], arguments.turns, arguments.seed)
        report = asyncio.run(measure(script, arguments.model, arguments.budget))
    except SetupError as trouble:
        sys.exit(str(trouble))
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        show(report)
