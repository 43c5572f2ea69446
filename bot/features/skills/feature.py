"""Registers `use_skill`, `skill`, and the list of skills that rides with a turn."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.skills.command import SkillCommand
from bot.features.skills.library import SkillLibrary
from bot.features.skills.tool import SkillTools
from bot.platform import Post
from bot.runtime.jobs import Commit
from storage.conversation.messages import StoredMessage


async def register(core: Core) -> None:
    async def withdraw(commit: Commit, message: StoredMessage) -> None:
        for version in await commit.tx.skills.withdraw(library.home, message):
            notice = "A skill that was saved from this thread repeated a message that is now deleted, so I removed it."
            commit.post(Post(message.place, f"{notice} To draft it again: `!skill save {version.name}`"))

    async def move(commit: Commit, workspace: str, former: str, new: str) -> None:
        await commit.tx.skills.move_folder(library.home, workspace, former, new)

    library = SkillLibrary(core.settings.home, core.directory)
    tools = SkillTools(library)
    command = SkillCommand(library, core.model)
    core.tools.add(tools.tool())
    core.sources.note_takers.append(tools.take_notes)
    core.hooks.open_path.append(tools.open_path)
    core.hooks.on_retraction.append(withdraw)
    core.hooks.on_channel_move.append(move)
    core.commands.add(*actions_of(command))
