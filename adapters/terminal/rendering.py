"""Posts as Rich draws them."""

from dataclasses import dataclass

from markdown_it import MarkdownIt
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import Markdown
from rich.padding import Padding
from rich.segment import SegmentLines
from rich.text import Text

from adapters.terminal.text import as_commands, inert
from bot.platform import Button, Post


def markdown(text: str) -> Markdown:
    """Parse Markdown for the terminal.

    Rich's own parse drops whatever looks like HTML, such as <name>, and joins lines that chat keeps apart.
    """
    rendered = Markdown("", code_theme="ansi_dark", hyperlinks=False)  # so that a link shows where it leads
    rendered.parsed = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).parse(inert(text))
    for block in rendered.parsed:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
    return rendered


def render(post: Post) -> Group:
    parts: list[RenderableType] = [_Trimmed(markdown(post.text))]
    for item in post.items:
        parts += [_Trimmed(markdown(item.text)), *_buttons(item.buttons, indent=3)]
    return Group(*parts, *_buttons(post.buttons, indent=0))


def tail(draft: str) -> RenderableType:
    """As much of a draft's end as fits the window: lines that scroll away could not be erased."""
    return _Trimmed(markdown(draft), fit=True)


def _buttons(buttons: tuple[Button, ...], indent: int) -> list[RenderableType]:
    commands = [Text(command, style="dim") for command in as_commands(buttons)]
    if buttons:
        return [Padding.indent(Columns(commands, padding=(0, 3)), indent)]
    return []


@dataclass(frozen=True, slots=True)
class _Trimmed:
    """Markdown without the blank line that Rich puts before a list."""

    markdown: Markdown
    fit: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(self.markdown, options.reset_height(), pad=False)
        while lines and not any(segment.text.strip() for segment in lines[0]):
            del lines[0]
        yield SegmentLines(lines[-max(console.height - 2, 1) :] if self.fit else lines, new_lines=True)
