"""Works out which channels are kept on local models, since a hosted model is an audience too."""

from collections.abc import Sequence
from dataclasses import replace

from bot.model.routing import ModelRouter
from storage.places import Channel, Hosting, Place


async def with_hosting(router: ModelRouter | None, channels: Sequence[Channel]) -> list[Channel]:
    """The channels of one workspace, each with where its models run now. Without a router, each stays as it is."""
    if not router or not channels:
        return list(channels)
    await router.refresh(Place(channels[0].workspace, ""))
    described = []
    for channel in channels:
        if channel.parent:
            await router.refresh(Place(channel.workspace, channel.id))
        hosting = _hosting(router, channel.id)
        described.append(channel if hosting is channel.hosting else replace(channel, hosting=hosting))
    return described


def most_local(router: ModelRouter | None) -> Hosting:
    """The highest `Hosting` that any channel has."""
    if not router:
        return Hosting.USUAL
    return max([Hosting.USUAL, *(_hosting(router, channel) for channel in router.with_own_settings())])


def _hosting(router: ModelRouter, channel_id: str) -> Hosting:
    if router.missing(channel_id):  # it may have been chosen to keep the channel private
        return Hosting.KEPT_LOCAL
    is_local = router.of(channel_id).main.is_local
    if is_local == router.of("").main.is_local:
        return Hosting.USUAL
    return Hosting.KEPT_LOCAL if is_local else Hosting.SENT_OUT
