"""`usage`: what a workspace has spent, and how near it is to each cap."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.audience import may_use
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import action
from bot.errors import UsageError
from bot.model.budget import cap_of
from bot.runtime.directory import Directory
from bot.settings import Settings
from bot.text.strings import plain
from bot.text.times import DAY, day
from storage.store import Store
from storage.usage import SpendingRow, installation_keys

GROUPS = {"day": "day", "person": "person", "channel": "channel", "model": "model", "kind": "purpose"}

DEFAULT_DAYS = 30
MAX_DAYS = 3_650
LINES = 5  # of each group
PRIVATE_CHANNEL = "A private channel"
DIRECT_MESSAGE = "A direct message"


@dataclass(frozen=True, slots=True)
class CapStanding:
    """One cap, and what has been spent against it in its current period."""

    owner: str  # installation, workspace, channel or person
    id: str  # empty for the installation
    period: str  # daily or monthly
    when: str  # that day or month
    spent: float
    cap: float

    @property
    def share(self) -> float:
        return self.spent / self.cap if self.cap else 1.0


@dataclass(frozen=True, slots=True)
class UsageReport:
    """A workspace's spending over some days."""

    groups: dict[str, list[SpendingRow]]  # days in order, and the others with the dearest first
    caps: list[CapStanding]  # the nearest first
    names: dict[str, str]  # of people and channels, by id

    @property
    def dollars(self) -> float:
        return sum(row.dollars for row in self.groups["day"])

    def named(self, key: str) -> str:
        if self.names.get(key) in (PRIVATE_CHANNEL, DIRECT_MESSAGE):
            return self.names[key]
        if self.names.get(key):
            return f"{self.names[key]} ({key})"
        return key or "nobody in particular"

    def whose(self, standing: CapStanding) -> str:
        if standing.owner == "installation":
            return "installation"
        return f"{standing.owner} {self.named(standing.id)}"


async def usage_report(store: Store, settings: Settings, workspace: str, days: int, now: float) -> UsageReport:
    since = (now // DAY - days + 1) * DAY
    groups = {}
    for name, column in GROUPS.items():
        groups[name] = sorted(await store.spending_reports.by(column, workspace, since), key=lambda row: -row.dollars)
    groups["day"] = sorted((replace(row, key=day(int(row.key) * DAY)) for row in groups["day"]), key=lambda r: r.key)
    return UsageReport(groups, await cap_standings(store, settings, workspace, now), await names_in(store, workspace))


async def names_in(store: Store, workspace: str) -> dict[str, str]:
    channels = {
        channel.id: f"#{channel.name}"
        for channel in await store.channels.of(workspace)
        if channel.name and not channel.partner
    }
    return channels | {person.id: person.name for person in await store.people.of(workspace)}


async def names_shown_to(directory: Directory, workspace: str, admin: str) -> dict[str, str]:
    """The names of people and channels, without those of the channels that this admin cannot read."""
    reader = await directory.reader(workspace, admin, with_local=True)
    names = await names_in(directory.db.read, workspace)
    for channel in await directory.channels(workspace):
        if channel.partner:
            names[channel.id] = DIRECT_MESSAGE
        elif not may_use(channel, reader):
            names[channel.id] = PRIVATE_CHANNEL
    return names


async def cap_standings(store: Store, settings: Settings, workspace: str, now: float) -> list[CapStanding]:
    """The installation's caps, the workspace's own, and those of whoever has spent anything in the period."""
    today = datetime.fromtimestamp(now, UTC).date().isoformat()
    standings = []
    overall = {key.period: spent for key, spent in (await store.spending.of(installation_keys(now))).items()}
    for period, when in (("daily", today), ("monthly", today[:7])):
        totals = await store.spending_reports.totals_under(f"{when}/{workspace}/")
        for key, spent in ({f"workspace/{workspace}": 0.0} | totals | {"installation": overall[period]}).items():
            owner, _, number = key.partition("/")
            cap = cap_of(settings, owner, period, channel=number if owner == "channel" else "")
            standings.append(CapStanding(owner=owner, id=number, period=period, when=when, spent=spent, cap=cap))
    return sorted(standings, key=lambda standing: -standing.share)


def cache_share(row: SpendingRow) -> float:
    return row.cache_reads / row.input_tokens if row.input_tokens else 0.0


@dataclass(frozen=True)
class UsageCommand:
    """Reports spending in chat."""

    settings: Settings

    @action("usage", is_private=True)
    async def show(self, call: CommandCall, days: int = DEFAULT_DAYS) -> Receipt:
        """Show admins what the team has spent."""
        if not call.person.is_admin:
            raise UsageError(f"Only admins can see the team's spending. {call.spelled('status')} shows a thread's.")
        if not 0 < days <= MAX_DAYS:
            raise UsageError(f"Give a number of days, as in {call.spelled('usage 7')}.")
        report = await usage_report(call.job.db.read, self.settings, call.place.workspace, days, call.job.now())
        names = await names_shown_to(call.job.directory, call.place.workspace, call.person.id)
        return Receipt(_described(replace(report, names=names), days))


def _described(report: UsageReport, days: int) -> str:
    lines = [f"**${report.dollars:,.2f} in the last {days} days**"]
    for name, rows in report.groups.items():
        if rows:
            lines.append(f"\n**By {name}**")
        lines += [
            f"- {plain(report.named(row.key))}: ${row.dollars:,.2f}, {row.calls:,} calls, {cache_share(row):.0%} cached"
            for row in (rows[-LINES:] if name == "day" else rows[:LINES])
        ]
    lines.append("\n**Nearest caps**")
    shown = report.caps[:LINES] + [standing for standing in report.caps[LINES:] if standing.owner == "installation"]
    lines += [
        f"- {plain(report.whose(standing))}, {standing.period}: ${standing.spent:,.2f} of ${standing.cap:,.2f}"
        for standing in shown
    ]
    return "\n".join(lines)
