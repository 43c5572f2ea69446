"""State gets columns and types, lanes get keys, and one table records what derived text drew on."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Row = dict[str, Any]
DAY = 86_400
QUEUES = ("inbox", "postponed", "outbox")
RENAMED_COLUMNS = {
    "messages": {"message": "platform_id", "voice": "author_kind"},
    "entries": {"how": "origin"},
    "entry_backers": {"how": "origin"},
    "sightings": {"said": "message_id"},
    "blobs": {"nature": "file_kind"},
    "threads": {"heard": "last_seen_id", "floor": "last_asker", "claim": "version"},
    "turns": {"drawn": "sources", "echo": "retracted"},
}
# These jobs had a person's id in place of a thread.
PROFILE_JOBS = {
    "learn", "fade", "tell of learning", "ask of a statement", "review", "review delivered", "review refused",
}  # fmt: skip
# The tools whose results were the team's own words. A subagent's calls counted by themselves.
INSIDE_TOOLS = {
    "search_history", "read_messages", "remember", "schedule", "command", "notify", "write_file", "use_skill",
    "correct_fact", "forget_fact", "add_to_profile", "watch_for", "delegate_task",
}  # fmt: skip


def upgrade() -> None:
    _create_tables()
    _move_marks()
    _move_flags()
    _key_lanes()
    _give_schedules_a_status()
    _gather_sources()
    _note_outside_text()
    _link_posts_to_turns()
    _add_column("correction_labels", "sets_rule", sa.Boolean, sa.false())
    _add_column("threads", "is_hidden", sa.Boolean, sa.false())
    op.execute("UPDATE threads SET is_hidden = true WHERE thread LIKE '00000000%'")
    _mark_imports()
    _rename_in_contexts()
    for table, names in RENAMED_COLUMNS.items():
        for old, new in names.items():
            op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")


def _create_tables() -> None:
    text, number, real, flag = sa.Text, sa.BigInteger, sa.Double, sa.Boolean
    _create("installation", "id", {"id": number, "identity scrub_owed": text, "last_enrolled": number})
    _create("workspace_states", "workspace", {"workspace": text, "first_start heard_until last_gap": real})
    _create("backfill_progress", "workspace channel thread", {"workspace channel thread": text, "time": real})
    flags = "is_muted was_greeted knows_memory_is_full is_open_by_import"
    _create("channel_states", "workspace channel", {"workspace channel": text, flags: flag, "paused_until": real})
    _create("erased_people", "workspace digest", {"workspace digest": text, "time": real})
    _create("model_choices", "channel", {"channel model": text})
    _create("bound_names", "kind name", {"kind name id": text})
    _create("compared_messages", "entry_id message_id", {"entry_id message_id": number})
    _create("stops", "item_id", {"item_id": number, "until": real})
    _create("done_actions", "digest", {"digest": text, "until": real})
    _create("cap_warnings", "budget cap stage", {"budget stage": text, "cap until": real})
    _create("fallback_notices", "workspace channel thread", {"workspace channel thread model": text, "until": real})
    reaction = "workspace channel platform_id emoji person"
    _create("recent_reactions", f"{reaction} added", {reaction: text, "added": flag, "until": real})
    op.create_table(
        "sent_notes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *_columns({"workspace sender recipient": text, "until": real}),
        sqlite_autoincrement=True,
    )
    columns = {"kind": text, "number": number, "workspace channel platform_id trace_kind": text, "trace_number": number}
    _create("sources", " ".join(columns), columns, sqlite_with_rowid=False)
    op.create_index("sources_trace", "sources", ["trace_kind", "trace_number"])


def _move_marks() -> None:
    """Only the platform adapters' marks stay."""
    sorter = _Marks()
    for mark in _run("SELECT name, value FROM marks").all():
        if mark.value in ("", "[]") or sorter.take(mark.name, mark.value):
            _run("DELETE FROM marks WHERE name = :name", name=mark.name)
    sorter.store()


class _Marks:
    """Sorts the marks into the rows of the new tables."""

    CHANNEL_FLAGS = (
        (r"muted\.([^.]*)\.(.*)", "is_muted"),
        (r"greeted\.([^.]*)\.(.*)", "was_greeted"),
        (r"memory\.partial\.([^.]*)\.(.*)", "knows_memory_is_full"),
        (r"imported open (\S*) (.*)", "is_open_by_import"),
    )

    def __init__(self) -> None:
        self.installation: Row = {"id": 1, "identity": "", "scrub_owed": "", "last_enrolled": 0}
        self.workspaces: defaultdict[str, Row] = defaultdict(dict)
        self.channels: defaultdict[tuple[str, ...], Row] = defaultdict(dict)
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)  # by table

    def take(self, name: str, value: str) -> bool:
        """False for a mark that is not the core's."""
        return self._of_installation(name, value) or self._of_place(name, value) or self._of_other(name, value)

    def _of_installation(self, name: str, value: str) -> bool:
        if name == "database.identity":
            self.installation["identity"] = value
        elif name == "scrub_owed":
            self.installation["scrub_owed"] = value
        elif name == "profiles.enrolled":
            self.installation["last_enrolled"] = int(value)
        elif name == "models.chosen":
            chosen = json.loads(value)
            self.rows["model_choices"] = [{"channel": channel, "model": model} for channel, model in chosen.items()]
        else:
            return name == "probe"
        return True

    def _of_place(self, name: str, value: str) -> bool:
        for pattern, column in self.CHANNEL_FLAGS:
            if match := re.fullmatch(pattern, name):
                self.channels[match.groups()][column] = True
                return True
        if match := re.fullmatch(r"heard_until\.([^/]*)/([^/]*)/(.*)", name):
            self.rows["backfill_progress"].append(_place(*match.groups()) | {"time": float(value)})
        elif match := re.fullmatch(r"(first_start|heard_until|gap)\.(.*)", name):
            self.workspaces[match[2]]["last_gap" if match[1] == "gap" else match[1]] = float(value)
        elif match := re.fullmatch(r"fallback\.([^.]*)\.([^.]*)\.(.*)", name):
            notice = {"model": value, "until": time.time() + 30 * DAY}
            self.rows["fallback_notices"].append(_place(*match.groups()) | notice)
        return bool(match)

    def _of_other(self, name: str, value: str) -> bool:
        if match := re.fullmatch(r"bound\.(\w+)\.(.*)", name):
            self.rows["bound_names"].append({"kind": match[1], "name": match[2], "id": value})
        elif match := re.fullmatch(r"workspace of (.*)", name):
            self.rows["bound_names"].append({"kind": "import", "name": match[1], "id": value})
        elif match := re.fullmatch(r"memory\.compared\.(\d+)", name):
            numbers = {int(number) for number in value.split()}
            self.rows["compared_messages"] += [{"entry_id": int(match[1]), "message_id": n} for n in numbers]
        elif match := re.fullmatch(r"warned\.(.*?)\.(\d+(?:\.\d+)?(?:e[-+]\d+)?)(?:\.admins\.([01]))?", name):
            stage = {None: "asker", "0": "admins near", "1": "admins reached"}[match[3]]
            warning = {"budget": match[1], "cap": float(match[2]), "stage": stage, "until": time.time() + 40 * DAY}
            self.rows["cap_warnings"].append(warning)
        return bool(match)

    def store(self) -> None:
        unknown_times = dict.fromkeys(["first_start", "heard_until", "last_gap"], 0.0)
        no_flags = dict.fromkeys([column for _, column in self.CHANNEL_FLAGS], False)
        self.rows["installation"] = [self.installation]
        self.rows["workspace_states"] = [
            {"workspace": workspace} | unknown_times | times for workspace, times in self.workspaces.items()
        ]
        self.rows["channel_states"] = [
            {"workspace": workspace, "channel": channel, "paused_until": 0.0} | no_flags | flags
            for (workspace, channel), flags in self.channels.items()
        ]
        for table, rows in self.rows.items():
            _insert(table, rows)


def _move_flags() -> None:
    """Rate limits and reactions counted for a minute or two, which an upgrade outlasts."""
    for row in _run("SELECT name, until FROM board").all():
        kind, *parts = row.name.split("/")
        if kind == "stop":
            _insert("stops", [{"item_id": int(parts[0]), "until": row.until}])
        elif kind == "acted":
            _insert("done_actions", [{"digest": parts[0], "until": row.until}])
        elif kind == "note" and parts[2]:
            note = {"workspace": parts[0], "sender": parts[1], "recipient": parts[2], "until": row.until}
            _insert("sent_notes", [note])
    op.drop_table("board")


def _key_lanes() -> None:
    """What waits in an invented thread stays in that lane until it is done. Only its fields are brought up to date."""
    for queue in QUEUES:
        _add_column(queue, "lane_key", sa.Text, "")
        op.execute(f"UPDATE {queue} SET lane_key = 'urgent' WHERE side")
        op.execute(f"ALTER TABLE {queue} DROP COLUMN side")
        for row in _run(f"SELECT id, payload FROM {queue} WHERE payload IS NOT NULL").all():
            _run(f"UPDATE {queue} SET payload = :payload WHERE id = :id", payload=_work(row.payload), id=row.id)
    if sa.inspect(op.get_bind()).has_table("procrastinate_jobs"):
        op.execute("DELETE FROM procrastinate_jobs")  # each only names a lane, and is made again from the inbox


def _work(payload: str) -> str:
    work = json.loads(payload)
    if work["kind"] in PROFILE_JOBS:
        work["person"] = work["place"]["thread"]
        work["place"] = _place(work["place"]["workspace"], "", "")
    elif work["kind"] == "idle":
        work["version"] = work.pop("claim")
    elif work["kind"] == "send":
        for follow_up in filter(None, [work.get("delivered"), work.get("refused")]):
            follow_up["lane_key"] = "urgent" if follow_up.pop("side") else ""
            follow_up["payload"] = _work(follow_up["payload"])
    return json.dumps(work, ensure_ascii=False)


def _give_schedules_a_status() -> None:
    _add_column("schedules", "status", sa.Text, "active")
    op.execute("UPDATE schedules SET status = 'over' WHERE due = 0")
    op.execute("UPDATE schedules SET status = 'cancelled', due = -due WHERE due < 0")
    op.drop_index("schedules_key")
    op.drop_index("schedules_due")
    op.execute("ALTER TABLE schedules DROP COLUMN key")
    op.create_index("schedules_due", "schedules", ["status", "due"])


def _gather_sources() -> None:
    for query in (
        "SELECT kind, number, '', '', '', 'thread', thread_id FROM derivations",
        "SELECT 'message', message, '', '', '', kind, number FROM echoes",
        "SELECT 'message', said, '', '', '', 'evidence', id FROM sightings",
        "SELECT 'address', 0, workspace, channel, message, 'entry', id FROM entries WHERE message != ''",
        "SELECT 'address', 0, workspace, channel, message, 'extra source', id FROM entry_backers WHERE message != ''",
    ):
        op.execute(f"INSERT INTO sources {query}")
    for row in _run("SELECT id, sources FROM skill_versions").all():
        for message in set(json.loads(row.sources)):
            _run(
                "INSERT INTO sources VALUES ('message', :message, '', '', '', 'skill', :id)", message=message, id=row.id
            )
    op.drop_table("derivations")
    op.drop_table("echoes")


def _note_outside_text() -> None:
    """A turn now notes that it has read outside text. Before, that was worked out from its calls and messages."""
    results = _run("SELECT id, author_name FROM messages WHERE voice = 'bot' AND author = ''")  # of approved calls
    outside_results = {row.id for row in results if row.author_name not in INSIDE_TOOLS}
    for turn in _pages("turns", "notes, steps, messages"):
        notes = json.loads(turn.notes)
        calls = [block for block in _blocks(turn.steps) if block["kind"] == "call"]
        has_read_outside = any(map(_reads_outside, calls)) or not outside_results.isdisjoint(json.loads(turn.messages))
        if has_read_outside and not notes.get("has_read_outside"):
            noted = json.dumps(notes | {"has_read_outside": True}, ensure_ascii=False)
            _run("UPDATE turns SET notes = :notes WHERE id = :id", notes=noted, id=turn.id)


def _reads_outside(call: Row) -> bool:
    if call["name"] == "read":  # m34 is a chat message, and a path is a file of an approved skill
        ref = str(call["arguments"].get("ref", ""))
        return bool(re.match(r"\W*[ft]\d", ref, re.IGNORECASE)) or not (ref.startswith("m") or "/" in ref)
    return call["name"] not in INSIDE_TOOLS


def _link_posts_to_turns() -> None:
    """Format 0001 did not record which turn a post answers. It is the latest before it that has most of its words."""
    unlinked = "voice = 'baton' AND from_turn = 0 AND from_summary = 0 AND text != ''"
    for post in _pages("messages", "workspace, channel, thread, text, time", unlinked):
        turns = _run(
            "SELECT turns.id, steps FROM turns JOIN threads ON threads.id = turns.thread_id "
            "WHERE workspace = :workspace AND channel = :channel AND thread = :thread AND time <= :time "
            "ORDER BY turns.id DESC LIMIT 5",
            **_place(post.workspace, post.channel, post.thread),
            time=post.time + 60,  # clocks differ
        ).all()
        words = _words(post.text)
        for turn in turns:
            answer = _words(" ".join(block["text"] for block in _blocks(turn.steps) if block["kind"] == "text"))
            shared = len(words & answer)
            if shared and shared >= 0.75 * min(len(words), len(answer)):
                _run("UPDATE messages SET from_turn = :turn WHERE id = :id", turn=turn.id, id=post.id)
                break


def _mark_imports() -> None:
    """Whatever is older than Baton's first start in its workspace may have come from a file."""
    _add_column("messages", "is_imported", sa.Boolean, sa.false())
    op.execute(
        "UPDATE messages SET is_imported = true WHERE NOT EXISTS (SELECT 1 FROM workspace_states AS served "
        "WHERE served.workspace = messages.workspace AND served.first_start BETWEEN 1 AND messages.time)"
    )


def _rename_in_contexts() -> None:
    """A context holds only numbers, so its JSON can be edited as text."""
    op.execute("""UPDATE threads SET context = replace(context, '"squeeze"', '"budget_divisor"')""")
    op.execute("""UPDATE checkpoints SET snapshot = replace(snapshot, '"squeeze"', '"budget_divisor"')""")
    op.execute("""UPDATE checkpoints SET snapshot = replace(snapshot, '"heard"', '"last_seen_id"')""")


def _blocks(steps: str) -> list[Row]:
    return [block for step in json.loads(steps) for block in step["content"]]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _place(workspace: str, channel: str, thread: str) -> Row:
    return {"workspace": workspace, "channel": channel, "thread": thread}


def _pages(table: str, columns: str, condition: str = "true") -> Iterator[sa.Row[Any]]:
    last = 0
    query = f"SELECT id, {columns} FROM {table} WHERE id > :last AND {condition} ORDER BY id LIMIT 500"
    while page := _run(query, last=last).all():
        yield from page
        last = page[-1].id


def _run(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _insert(table: str, rows: list[Row]) -> None:
    if rows:
        op.get_bind().execute(sa.table(table, *map(sa.column, rows[0])).insert(), rows)


def _columns(by_names: dict[str, Any]) -> list[sa.Column[Any]]:
    return [
        sa.Column(name, kind, nullable=False, autoincrement=False)
        for names, kind in by_names.items()
        for name in names.split()
    ]


def _create(name: str, key: str, columns: dict[str, Any], **options: Any) -> None:
    op.create_table(name, *_columns(columns), sa.PrimaryKeyConstraint(*key.split()), **options)


def _add_column(table: str, name: str, kind: Any, default: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
