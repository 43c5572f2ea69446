"""Posts that wait for their sender's button, and those that were sent lately."""

from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from storage.places import Person, Placed
from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import Move, Stage, Upkeep, owned_by


class OfferState(StrEnum):
    """Where an offered post stands."""

    WAITING = "waiting"
    SENDING = "sending"
    POSTED = "posted"
    CANCELLED = "cancelled"
    VOID = "void"  # something that it drew on was deleted, or the platform refused it
    UNDONE = "undone"


@dataclass(slots=True, kw_only=True)
class Offer(Placed):
    """A post in someone's name. Its place is where the post is to go."""

    person: str  # who alone may send it
    key: str  # of the post
    text: str  # as it will be posted. It is emptied once the offer is settled
    visibility: str  # of the channel, as the person was told
    is_private: bool  # only they see the offer and its receipts, since those name a private channel
    until: float
    pings: list[str] = field(default_factory=list)
    drew_on: list[int] = field(default_factory=list)  # the stored messages whose words it holds
    posted: list[str] = field(default_factory=list)  # the platform's ids of its messages
    stage: str = OfferState.WAITING
    reply_token: str = ""  # of the press on Post, which the receipt responds to
    id: int = 0


class Offers(NumberedRepository[Offer]):
    """The stored offers."""

    record = Offer
    table = numbered(
        "offers",
        Upkeep(erase=(owned_by("person", Stage.WAITING),), move=(Move(),), lapses=True),
        *columns(sa.Text, "workspace channel thread person key text visibility stage reply_token"),
        *columns(sa.Boolean, "is_private"),
        *columns(sa.Double, "until"),
        *columns(Json(list[str]), "pings posted"),
        *columns(Json(list[int]), "drew_on"),
    )

    async def waiting(self, workspace: str) -> list[Offer]:
        return await self._where(self.table.c.workspace == workspace, self.table.c.stage == OfferState.WAITING)

    async def count_waiting_for(self, person: Person, now: float) -> int:
        offers = await self.waiting(person.workspace)
        return sum(offer.person == person.id and offer.until > now for offer in offers)
