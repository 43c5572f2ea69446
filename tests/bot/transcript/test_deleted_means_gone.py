"""Planted words: once their message is deleted or their author erased, nothing stored or sent holds them."""

import random
import re
import zipfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import pytest

from adapters.testing.model import calls
from bot.conversation.closing import LedgerLine
from bot.events import Deletion, Edit, File, Message, Reaction
from bot.maintenance.backup import SNAPSHOT, move_out, pack
from bot.maintenance.erasure import erase, personal_data
from storage.sql import metadata
from tests.storage.dumps import bytes_of

PLANTED = re.compile(r"zq[a-z]{6}")
NOUNS = "anchor barge cargo dock ferry harbour keel lantern mast pier rudder sail tide vessel wharf yacht".split()  # noqa: SIM905


def planted_in(request):
    return sorted(set(PLANTED.findall(repr(request))))


@dataclass
class Secret:
    """A message, with every planted word that it or its file has ever had."""

    message: Message
    words: list[str]
    in_file: str = ""


@dataclass
class Story:
    """A team says things, and a model that is careless with them passes them on."""

    chat: object
    rng: random.Random
    sentences: dict[str, str] = field(default_factory=dict)  # by planted word
    by_baton: set[str] = field(default_factory=set)
    secrets: list[Secret] = field(default_factory=list)
    threads: list[Message] = field(default_factory=list)
    gone: set[str] = field(default_factory=set)
    events: int = 0

    def plant(self):
        word = "zq" + "".join(self.rng.choices("bcdfghjkmnpqrtvwxz", k=6))
        self.sentences[word] = f"The {self.rng.choice(NOUNS)} is {word}."
        return word

    def parrot(self, request):
        """A whole sentence, or a person's word by itself."""
        if not (words := planted_in(request)):
            return "Fine."
        word = self.rng.choice(words)
        return self.sentences[word] if word in self.by_baton or self.rng.random() < 0.5 else f"See {word} then."

    def sum_up(self, request):
        word = self.rng.choice(planted_in(request) or ["nothing"])
        return LedgerLine(title=f"On {word}", result=f"Settled on {word}.")

    async def ask(self, text, *script, by="alice", anew=False):
        to = self.rng.choice(self.threads) if self.threads and not anew and self.rng.random() < 0.6 else None
        self.chat.model.script = list(script or [self.parrot])
        asked = await self.chat.ask(text, to, by=by, channel=self.rng.choice(["general", "ops"]))
        self.threads += [] if to else [asked]
        return asked

    async def tell(self):
        word = self.plant()
        search = [calls("search_history", query=word)] if self.rng.random() < 0.3 else []
        self.secrets.append(Secret(await self.ask(self.sentences[word], *search, self.parrot, by="bob"), [word]))

    async def attach(self):
        word, platform = self.plant(), self.chat.platform
        platform.files[name := f"notes{len(self.sentences)}.txt"] = self.sentences[word].encode()
        message = platform.write(f"Have a look.\n[file: {name}]", "bob", "general", to_baton=True)
        self.chat.model.script = [self.parrot]
        await self.chat.deliver(replace(message, files=(File(name, name, "text/plain", 0, ""),)))
        self.secrets.append(Secret(message, [word], in_file=word))
        self.threads.append(message)
        [number] = (await self.chat.baton.db.read.messages.find(message.place, message.id)).files
        await self.ask("Read it.", calls("read", ref=f"f{number}"), self.parrot, anew=True)

    async def invent(self):
        self.by_baton.add(word := self.plant())
        await self.ask("Think of one.", self.sentences[word])
        [post] = [each for each in self.chat.platform.messages.values() if word in each.text]
        self.secrets.append(Secret(post, [word]))

    async def wonder(self):
        noun = self.rng.choice([sentence.split()[1] for sentence in self.sentences.values()])
        search = [calls("search_history", query=noun)] if self.rng.random() < 0.5 else []
        await self.ask(f"What is the {noun}?", *search, self.parrot)

    async def close(self):
        await self.chat.ask(self.rng.choice(["!done", "!handoff"]), self.rng.choice(self.threads))

    async def pin(self):
        message, self.events = self.rng.choice(self.secrets).message, self.events + 1
        await self.chat.deliver(Reaction(message.place, f"e{self.events}", message.id, "alice", "pushpin", True))

    async def edit(self):
        if (secret := self.rng.choice(self.secrets)).message.from_baton:
            return
        secret.words.append(word := self.plant())
        self.gone |= {secret.in_file} - {""}  # the new text names no file
        message = secret.message = replace(secret.message, text=self.sentences[word])
        self.chat.platform.messages[message.id], self.events = message, self.events + 1
        await self.chat.deliver(Edit(message.place, message.id, message.text, message.time + self.events))

    async def delete(self):
        secret = self.secrets.pop(self.rng.randrange(len(self.secrets)))
        del self.chat.platform.messages[secret.message.id]
        await self.chat.deliver(Deletion(secret.message.place, secret.message.id))
        self.gone.update(secret.words)

    async def step(self):
        plants = [self.tell, self.tell, self.attach, self.invent]
        uses = [self.wonder, self.wonder, self.close, self.pin, self.pin, self.edit, self.delete]
        before, gone = len(self.chat.model.requests), set(self.gone)
        await self.rng.choice(plants + uses if self.secrets else plants)()
        assert not gone & {word for request in self.chat.model.requests[before:] for word in planted_in(request)}


async def stored_words(chat, home):
    """By where they are: in a table, a file of the home, or a new backup."""
    db = chat.baton.db
    held = {name: repr([page async for page in db.read.dump.pages(table)]) for name, table in metadata.tables.items()}
    held |= {str(path.relative_to(home)): str(bytes_of(path)) for path in home.rglob("*") if path.is_file()}
    if db.is_shared:
        await move_out(db, home := home.with_name("staged"))
    pack(home, home / SNAPSHOT, backup := home.with_name("backup.zip"), datetime.now(UTC))
    with zipfile.ZipFile(backup) as archive:
        held |= {f"backup/{name}": str(archive.read(name)) for name in archive.namelist()}
    return {(word, where) for where, text in held.items() for word in PLANTED.findall(text)}


CASES = [("sqlite", 0), ("sqlite", 5), ("postgres", 6), ("postgres", 7)]


@pytest.mark.parametrize(("database_url", "seed"), CASES, indirect=["database_url"])
async def test_in_any_order_of_use_pin_edit_and_deletion(chat, tmp_path, seed):
    story, home = Story(chat, random.Random(seed)), tmp_path / "home"
    chat.model.side[LedgerLine] = story.sum_up
    for _ in range(25):
        await story.step()
    if seed % 2:
        await erase(chat.baton.db, home, chat.clock, await personal_data(chat.baton.db.read, "memory", "bob"))
        await chat.baton.db.scrub(rewrite=True)
        story.gone |= story.sentences.keys() - story.by_baton
    while story.secrets and not seed % 2:
        await story.delete()
    await story.ask(story.sentences[kept := story.plant()], "Fine.", anew=True)
    await chat.tick()
    found = await stored_words(chat, home)
    assert (kept, f"backup/{SNAPSHOT}") in found and story.gone
    assert {each for each in found if each[0] in story.gone} == set()
    for thread in story.threads[:6]:
        await chat.ask(f"Which {' or '.join(NOUNS)}?", thread)
        assert not story.gone & set(planted_in(chat.model.requests[-1]))


async def test_the_log_holds_nothing_even_before_the_next_tick(chat, tmp_path):
    said = await chat.say("The code is zqbcdfgh.")
    log = tmp_path / "home/baton.db-wal"
    assert b"zqbcdfgh" in bytes_of(log)
    await chat.deliver(Deletion(said.place, said.id))
    assert b"zqbcdfgh" not in bytes_of(log) + bytes_of(log.with_name("baton.db"))


async def test_what_only_stood_beside_it_stays(chat):
    chat.model.script = ["The rollout is on Tuesday.", "Noted zqbcdfgh.", "The rollout is still on Tuesday."]
    root = await chat.ask("When is the rollout?")
    said = await chat.ask("The rollout code is zqbcdfgh.", root)
    await chat.ask("And now?", root)
    await chat.deliver(Deletion(said.place, said.id))
    await chat.ask("Sum up.", root)
    assert "is on Tuesday" in chat.model.shown and "still on Tuesday" in chat.model.shown
    assert "zqbcdfgh" not in chat.model.shown


async def test_a_sentence_deep_in_a_long_message_is_found(chat, tmp_path):
    lines = [f"Line {number} says that all is well." for number in range(400)]
    await chat.say("The ferry and the barge leave the dock at dawn, says the table.")
    chat.model.script = [last := "Ferry and barge leave dock at dawn."]
    said = await chat.ask("\n".join([*lines, last]))
    await chat.deliver(Deletion(said.place, said.id))
    await chat.tick()
    assert last.encode() not in bytes_of(tmp_path / "home/baton.db")


async def test_a_result_that_someone_typed_goes_with_their_message(chat, tmp_path):
    done = await chat.ask("!done we chose zqbcdfgh", await chat.ask("Pick a vendor."), by="bob")
    assert "zqbcdfgh" in (await chat.baton.db.read.threads.at(done.place)).result
    await chat.deliver(Deletion(done.place, done.id))
    await chat.tick()
    assert await stored_words(chat, tmp_path / "home") == set()


async def test_an_answer_starts_again_if_its_source_is_deleted_while_it_is_written(chat, tmp_path, monkeypatch):
    said = await chat.say("The harbour code is zqbcdfgh.", channel="ops")
    await chat.deliver(Reaction(said.place, "pin", said.id, "alice", "pushpin", True))
    complete = chat.model.complete

    async def slowly(model, request, stream):
        if planted_in(request) and not request.shape:
            await chat.baton.intake.accept(Deletion(said.place, said.id))
            while (await chat.baton.db.read.messages.find(said.place, said.id)).text:
                await chat.clock.sleep(0)
            chat.model.script = [said.text]
        return await complete(model, request, stream)

    monkeypatch.setattr(chat.model, "complete", slowly)
    await chat.ask("What is the harbour code?")
    await chat.tick()
    assert len(chat.model.requests) == 2 and chat.last.text == "OK"
    assert await stored_words(chat, tmp_path / "home") == set()
