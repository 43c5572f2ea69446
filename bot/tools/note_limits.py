"""How often one person can have Baton ping colleagues, by notes and reminders together."""

from bot.runtime.jobs import Commit
from bot.text.times import HOUR
from storage.lapsing import SentNote
from storage.places import Person

NOTES_AN_HOUR = 10  # from one person
NOTES_TO_ONE = 3  # of those, to the same person


async def count_note(commit: Commit, sender: Person, recipient: str) -> str:
    """Count a note against its sender's limits. Returns the limit that forbids it, or nothing if it may go."""
    await commit.tx.lock("notes", sender.workspace, sender.id)
    recipients = await commit.tx.sent_notes.recipients(sender, commit.now)
    if len(recipients) >= NOTES_AN_HOUR:
        return f"one person can send {NOTES_AN_HOUR} notes an hour"
    if recipients.count(recipient) >= NOTES_TO_ONE:
        return f"one person can send {NOTES_TO_ONE} notes an hour to one colleague"
    note = SentNote(workspace=sender.workspace, sender=sender.id, recipient=recipient, until=commit.now + HOUR)
    await commit.tx.sent_notes.add(note)
    return ""
