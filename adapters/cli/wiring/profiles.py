"""Profiles and their reviews."""

from adapters.cli.wiring.parts import Parts
from bot.commands.profile import ProfileCommands
from bot.profiles.review import Reviews


async def wire(parts: Parts) -> None:
    profile, reviews = ProfileCommands(parts.db), Reviews(parts.db, parts.directory, parts.clock)
    parts.commands.update(profile=profile.profile)
    parts.forms.update(profile=profile.form)
    parts.due.update(review=reviews.send)
    parts.duties.append(reviews.due)
