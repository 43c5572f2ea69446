"""A PowerPoint deck as text: each slide's words, tables, chart data, notes and comments."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.package import Package
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Movie, Picture

from bot.features.attachments.readers.cell_formats import shown
from bot.features.attachments.readers.contents import Contents, check_length, table_row
from bot.features.attachments.readers.drawn_text import paragraphs

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
_NEWER = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"


def read_slides(data: bytes) -> Contents:
    # `pptx.Presentation` refuses a slide show and a template, which are the same inside.
    deck: Any = Package.open(BytesIO(data)).main_document_part
    people = _related(deck, "commentAuthors", "authors")
    authors = {author.get("id"): author.get("name") for listing in people for author in listing}
    slides = ["\n".join(_slide(number, slide, authors)) for number, slide in enumerate(deck.presentation.slides, 1)]
    check_length(sum(map(len, slides)))
    return Contents(MEDIA_TYPE, "\n\n".join(slides) or "(no slides)")


def _slide(number: int, slide: Any, authors: dict[str, str]) -> Iterator[str]:
    yield f"[Slide {number}{', hidden' if slide.element.get('show') in ('0', 'false') else ''}]"
    title = slide.shapes.title
    if title is not None and title.has_text_frame and title.text.strip():
        yield f"# {' '.join(' '.join(paragraphs(title.element)).split())}"
    yield from _shapes([shape for shape in slide.shapes if shape != title])
    for holder in slide.element.iter(_NEWER):
        yield from _newer_shape(holder)
    for diagram in _related(slide.part, "diagramData"):  # SmartArt
        yield from paragraphs(diagram)
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield "Notes: " + "\n".join(paragraphs(notes.element))
    for listing in _related(slide.part, "comments"):
        yield from _comments(listing, authors)


def _related(part: Any, *kinds: str) -> list[Any]:
    return [parse_xml(rel.target_part.blob) for rel in part.rels.values() if rel.reltype.rpartition("/")[2] in kinds]


def _comments(listing: Any, authors: dict[str, str]) -> Iterator[str]:
    for comment in listing.iter("{*}cm", "{*}reply"):
        body = comment.find("{*}txBody")  # the classic kind has plain text
        text = comment.findtext(qn("p:text"), "") if body is None else " ".join(paragraphs(body))
        yield f"[Comment by {authors.get(comment.get('authorId'), 'someone')}] {' '.join(text.split())}"


def _newer_shape(holder: Any) -> Iterator[str]:
    """What python-pptx leaves out: every shape or table with an equation, and the newer charts, such as a waterfall."""
    if holder.find(f".//{qn('a:tbl')}") is not None:
        yield from _table(holder)
    elif holder.find(qn("p:graphicFrame")) is not None:
        yield "[chart or drawing, not shown]"
    else:
        yield from paragraphs(holder)


def _shapes(shapes: list[Any]) -> Iterator[str]:
    """The text of a slide's shapes from the top down, as people read them.

    The file has them from the back to the front.
    """
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(list(shape.shapes))
        elif isinstance(shape, Picture):
            yield "[image]"
        elif isinstance(shape, Movie):
            yield "[video, not shown]"
        elif getattr(shape, "has_table", False):
            yield from _table(shape.element)
        elif shape.element.find(f".//{qn('p:oleObj')}") is not None:
            yield "[embedded object, not shown]"
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart.part.blob)
        else:
            yield from paragraphs(shape.element)


def _table(element: Any) -> Iterator[str]:
    for row in element.iter(qn("a:tr")):
        yield table_row("\n".join(paragraphs(cell)) for cell in row.iterchildren(qn("a:tc")))


def _chart(xml: bytes) -> Iterator[str]:
    """A chart as text, from the values that it keeps for drawing, since python-pptx knows only some kinds."""
    chart: Any = parse_xml(xml)
    yield " ".join(["[Chart]", *paragraphs(chart)])
    for series in chart.iter(qn("c:ser")):
        name = _points(series, "c:tx")
        labels = _points(series, "c:cat", "c:xVal")
        values = _points(series, "c:val", "c:yVal")
        points = (f"{labels[index]}: {value}" if index in labels else value for index, value in values.items())
        yield table_row([" ".join(name.values()), *points])


def _points(series: Any, *tags: str) -> dict[str, str]:
    points: dict[str, str] = {}
    for holder in series.iterchildren(*map(qn, tags)):
        code = holder.findtext(f".//{qn('c:formatCode')}")
        for point in holder.iter(qn("c:pt")):
            text = point.findtext(qn("c:v"), "")
            is_number = code and text.lstrip("-")[:1].isdecimal()
            points.setdefault(point.get("idx"), shown(float(text), code) if is_number else text)
    return points
