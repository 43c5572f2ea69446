"""A PowerPoint deck as text: each slide's words, tables, chart data and notes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.package import Package
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from bot.features.attachments.readers.cell_formats import shown
from bot.features.attachments.readers.contents import Contents, check_length, table_row
from bot.features.attachments.readers.equations import MATH, equation
from bot.features.attachments.readers.marks import Run, Script, written

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
_NEWER = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"


def read_slides(data: bytes) -> Contents:
    # `pptx.Presentation` refuses a slide show and a template, which are the same inside.
    deck: Any = Package.open(BytesIO(data)).main_document_part
    slides = ["\n".join(_slide(*each)) for each in enumerate(deck.presentation.slides, 1)]
    check_length(sum(map(len, slides)))
    return Contents(MEDIA_TYPE, "\n\n".join(slides) or "(no slides)")


def _slide(number: int, slide: Any) -> Iterator[str]:
    yield f"[Slide {number}{', hidden' if slide.element.get('show') in ('0', 'false') else ''}]"
    title = slide.shapes.title
    if title is not None and title.has_text_frame and title.text.strip():
        yield f"# {' '.join(' '.join(_paragraphs(title.element)).split())}"
    yield from _shapes([shape for shape in slide.shapes if shape != title])
    for shape in slide.element.iter(_NEWER):  # python-pptx leaves these out, and every shape with an equation is one
        if shape.find(qn("p:sp")) is not None:
            yield from _paragraphs(shape)
    for rel in slide.part.rels.values():
        if rel.reltype.endswith("/diagramData"):  # SmartArt
            yield from _paragraphs(parse_xml(rel.target_part.blob))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield "Notes: " + notes.text.strip().replace("\v", "\n")


def _shapes(shapes: list[Any]) -> Iterator[str]:
    """The text of a slide's shapes from the top down, as people read them.

    The file has them from the back to the front.
    """
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(list(shape.shapes))
        elif isinstance(shape, Picture):
            yield "[image]"
        elif getattr(shape, "has_table", False):
            for row in shape.element.iter(qn("a:tr")):
                yield table_row("\n".join(_paragraphs(cell)) for cell in row.iterchildren(qn("a:tc")))
        elif shape.element.find(f".//{qn('p:oleObj')}") is not None:
            yield "[embedded object, not shown]"
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart.part.blob)
        else:
            yield from _paragraphs(shape.element)


def _paragraphs(element: Any) -> Iterator[str]:
    for paragraph in element.iter(qn("a:p")):
        text = written([_run(piece) for piece in paragraph.iter(qn("a:t"), qn("a:br"), f"{MATH}oMath")]).strip()
        if text:
            yield text


def _run(piece: Any) -> Run:
    if piece.tag == qn("a:br"):
        return Run("\n")
    if piece.tag != qn("a:t"):
        return Run(equation(piece))
    properties = piece.getparent().find(qn("a:rPr"))
    look = {} if properties is None else properties.attrib
    height = float(look.get("baseline", "0").rstrip("%"))
    script: Script = ""
    if height:
        script = "raised" if height > 0 else "lowered"
    return Run(piece.text or "", look.get("strike", "noStrike") != "noStrike", script)


def _chart(xml: bytes) -> Iterator[str]:
    """A chart as text, from the values that it keeps for drawing, since python-pptx knows only some kinds."""
    chart: Any = parse_xml(xml)
    yield " ".join(["[Chart]", *_paragraphs(chart)])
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
