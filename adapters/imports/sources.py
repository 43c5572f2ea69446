"""Tells what kinds of export a path holds, and imports each."""

from collections import defaultdict
from contextlib import ExitStack

from adapters.imports import slack
from adapters.imports.destination import Destination
from adapters.imports.files import File, files_in


async def import_path(into: Destination) -> None:
    with ExitStack() as archives:
        files = list(files_in(into.request.path, archives, into.report.broken))
        into.total_bytes = sum(file.size for file in files)
        exports, others = _slack_exports(files)
        for export in exports:
            await slack.SlackImport(export, into).run()


def _slack_exports(files: list[File]) -> tuple[list[slack.Export], list[File]]:
    """The exports, and the files that belong to none."""
    lists: defaultdict[str, dict[str, File]] = defaultdict(dict)
    for file in files:
        if file.name in (*slack.CONVERSATIONS, *slack.USERS, slack.INTEGRATIONS):
            lists[file.folder][file.name] = file
    exports: dict[str, slack.Export] = {}
    used: set[File] = set()
    for file in files:
        root, _, conversation = file.folder.rpartition("/")
        if root in lists and slack.DAY.fullmatch(file.name):
            if root not in exports:
                # Enterprise Grid keeps its people two folders above each workspace.
                above = lists.get(root.rsplit("/", 2)[0], {})
                people = {name: found for name, found in above.items() if name == "org_users.json"}
                exports[root] = slack.Export(root, people | lists[root])
                used.update(exports[root].lists.values())
            exports[root].days.setdefault(conversation, []).append(file)
            used.add(file)
    return list(exports.values()), [file for file in files if file not in used]
