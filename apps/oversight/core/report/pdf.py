"""A report as a PDF, with its font embedded."""

import unicodedata
from collections.abc import Container, Iterable, Iterator
from functools import cache, partial
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

from font_source_sans_pro import font_files_ttf
from reportlab import platypus
from reportlab.graphics import shapes
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from apps.oversight.core.report import document as parts
from apps.oversight.core.report.drawing import ACCENT, BAD, FONT_SIZE, INK, MUTED, RADIUS, RULE, WIDTH, draw

# As narrow as A4 and as short as US Letter, so that it prints on either without shrinking.
PAGE = A4[0], LETTER[1]

_REGULAR, _BOLD = "SourceSansPro", "SourceSansProSemibold"
_MARGIN = (PAGE[0] - WIDTH) / 2
_TONES = {"plain": INK, "good": "#1b6540", "warning": "#7a4d00", "bad": BAD}
_WASHES = {"plain": "#edf0f2", "good": "#e4f4ea", "warning": "#fdf3dc", "bad": "#fdebe9"}
_UNPRINTABLE = (
    "Characters that this file's font lacks are given by their Unicode numbers, as in [U+5F20]. The report as a web "
    "page shows them as they were typed."
)


def _style(size: float, font: str = _REGULAR, colour: str = INK, **more: Any) -> ParagraphStyle:
    return ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.32, textColor=HexColor(colour), **more)


_BODY, _SMALL = _style(10, spaceAfter=5), _style(8.5, colour=MUTED, spaceAfter=6)
_BULLET = _style(9.5, leftIndent=12, bulletIndent=2, bulletFontName=_REGULAR, spaceAfter=2.5)
_SECTION = _style(14, _BOLD, ACCENT, spaceBefore=14, spaceAfter=5)
_HEADING = _style(11, _BOLD, spaceBefore=9, spaceAfter=3)


@cache
def _printable() -> Container[int]:
    for name in (_REGULAR, _BOLD):
        pdfmetrics.registerFont(TTFont(name, font_files_ttf[name]))
    return frozenset(pdfmetrics.getFont(_REGULAR).face.charToGlyph) | {ord("\n")}


def _spelt_out(text: str) -> str:
    known = _printable()
    return "".join(one if ord(one) in known else f"[U+{ord(one):04X}]" for one in text)


def _paragraph(text: str, style: ParagraphStyle, **more: Any) -> Any:
    return platypus.Paragraph(escape(text).replace("\n", "<br/>"), style, **more)


def pdf_of(document: parts.Document) -> bytes:
    composed = document.rewritten(partial(unicodedata.normalize, "NFC"))
    shown = composed.rewritten(_spelt_out)
    # The first pass counts the pages.
    return _built(shown, shown != composed, _built(shown, shown != composed, 0)[1])[0]


def _built(document: parts.Document, has_unprintable: bool, pages: int) -> tuple[bytes, int]:
    story = [
        _paragraph(document.title, _style(22, _BOLD)),
        _paragraph(document.subject, _style(13, colour=MUTED, spaceAfter=4)),
    ]
    for number, section in enumerate(document.sections, 1):
        title = _paragraph(f"{number}. {section.title}", _SECTION)
        title.outline = section.title
        story += [platypus.CondPageBreak(130), title, *_flowed(section.blocks)]
    story += [platypus.Spacer(0, 8), _paragraph(_UNPRINTABLE, _SMALL)] if has_unprintable else []
    out = BytesIO()
    frame = platypus.Frame(_MARGIN, 58, WIDTH, PAGE[1] - 112, 0, 0, 0, 0)
    page = platypus.PageTemplate(frames=[frame], onPage=lambda canvas, _: _margins(canvas, document, pages))
    about = {"title": f"{document.title}: {document.subject}", "author": "ClinSynth", "creator": "ClinSynth"}
    file = platypus.BaseDocTemplate(
        out, pagesize=PAGE, pageTemplates=[page], initialFontName=_REGULAR, lang="en", subject="", **about
    )
    file.afterFlowable = lambda flowable: _bookmark(file.canv, getattr(flowable, "outline", ""))
    file.build(story)
    return out.getvalue(), file.page


def _bookmark(canvas: Canvas, title: str) -> None:
    if title:
        canvas.bookmarkPage(title)
        canvas.addOutlineEntry(title, title)


def _margins(canvas: Canvas, document: parts.Document, pages: int) -> None:
    canvas.saveState()
    canvas.setStrokeColor(HexColor(RULE))
    canvas.line(_MARGIN, 48, _MARGIN + WIDTH, 48)
    canvas.setFont(_REGULAR, 8)
    canvas.setFillColor(HexColor(MUTED))
    canvas.drawString(_MARGIN, 36, document.reference)
    canvas.drawRightString(_MARGIN + WIDTH, 36, f"Page {canvas.getPageNumber()} of {pages}")
    if document.is_draft:
        canvas.setFont(_BOLD, 9)
        canvas.setFillColor(HexColor(BAD))
        canvas.drawRightString(_MARGIN + WIDTH, PAGE[1] - 38, "DRAFT: no decision has been made")
    canvas.restoreState()


def _flowed(blocks: Iterable[parts.Block]) -> list[Any]:
    """A chart stays on one page with all that leads to it from its heading."""
    story: list[Any] = []
    start = 0
    for block in blocks:
        if isinstance(block, parts.Heading):
            story.append(platypus.CondPageBreak(85))
            start = len(story)
        story += _flowables(block)
        if isinstance(block, parts.Chart):
            story[start:] = [platypus.KeepTogether(story[start:])]
            start = len(story)
    return story


def _flowables(block: parts.Block) -> Iterator[Any]:
    match block:
        case parts.Text():
            yield _paragraph(block.text, _SMALL if block.small else _BODY)
        case parts.Heading():
            mark = f'&nbsp;&nbsp;<font size="9" color="{_TONES[block.tone]}">{escape(block.mark)}</font>'
            yield platypus.Paragraph(escape(block.text) + mark, _HEADING)
        case parts.Bullets():
            yield from (_paragraph(item, _BULLET, bulletText="•") for item in block.items)
            yield platypus.Spacer(0, 3)
        case parts.Notice():
            yield _notice(block)
        case parts.Facts():
            name, value = _style(9.5, colour=MUTED), _style(9.5)
            rows = [[_paragraph(one, name), _paragraph(other, value)] for one, other in block.rows]
            yield _grid(rows, [120, WIDTH - 120], [], padding=2)
        case parts.Table():
            yield _table(block)
        case parts.Chart():
            yield from (platypus.Spacer(0, 4), _chart(block), _paragraph(block.caption, _SMALL))
        case parts.Signature():
            cells = [cell for line in block.lines for cell in (_paragraph(line, _SMALL), "")][:-1]
            width = (WIDTH - 16 * (len(block.lines) - 1)) / len(block.lines)
            rules = [("LINEABOVE", (at, 1), (at, 1), 0.6, HexColor(INK)) for at in range(0, len(cells), 2)]
            widths = [16 if at % 2 else width for at in range(len(cells))]
            yield platypus.KeepTogether(_grid([[platypus.Spacer(0, 26)] * len(cells), cells], widths, rules, padding=2))


def _grid(rows: list[list[Any]], widths: list[float], style: list[Any], *, padding: float, **more: Any) -> Any:
    every = (0, 0), (-1, -1)
    plain = [
        ("VALIGN", *every, "TOP"),
        ("FONTNAME", *every, _REGULAR),
        ("TOPPADDING", *every, padding),
        ("BOTTOMPADDING", *every, padding),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
        ("RIGHTPADDING", (-1, 0), (-1, -1), 0),
    ]
    # A typed reason may be longer than a page, so a row that long has to split. No other should.
    is_long = any(
        cell and cell.wrap(width, PAGE[1])[1] > PAGE[1] / 3
        for row in rows
        for cell, width in zip(row, widths, strict=True)
    )
    return platypus.Table(rows, widths, style=plain + style, spaceAfter=7, splitInRow=int(is_long), **more)


def _notice(notice: parts.Notice) -> Any:
    colour, every = _TONES[notice.tone], ((0, 0), (-1, -1))
    title = f'<font name="{_BOLD}" color="{colour}">{escape(notice.title)}</font> '
    style = [
        ("BACKGROUND", *every, HexColor(_WASHES[notice.tone])),
        ("LINEBEFORE", *every, 2, HexColor(colour)),
        ("LEFTPADDING", *every, 9),
        ("RIGHTPADDING", *every, 9),
    ]
    return _grid([[platypus.Paragraph(title + escape(notice.text), _style(10))]], [WIDTH], style, padding=6)


def _table(table: parts.Table) -> Any:
    def cell(text: str, column: parts.Column, size: float, font: str, colour: str) -> Any:
        return _paragraph(text, _style(size, font, colour, alignment=TA_RIGHT if column.numeric else 0))

    rows = [[cell(column.title, column, 8.5, _BOLD, MUTED) for column in table.columns]]
    rows += [
        [
            cell(one.text, column, 9.5, _REGULAR if one.tone == "plain" else _BOLD, _TONES[one.tone])
            for column, one in row
        ]
        for row in table.cells()
    ]
    whole = sum(column.width for column in table.columns)
    style: list[Any] = [
        ("LINEBELOW", (0, 0), (-1, 0), 0.7, HexColor(MUTED)),
        ("LINEBELOW", (0, 1), (-1, -1), 0.4, HexColor(RULE)),
    ]
    after_numbers = [
        at for at in range(1, len(table.columns)) if table.columns[at - 1].numeric > table.columns[at].numeric
    ]
    style += [("LEFTPADDING", (at, 0), (at, -1), 18) for at in after_numbers]
    widths = [WIDTH * column.width / whole for column in table.columns]
    return _grid(rows, widths, style, padding=2.5, repeatRows=1, rowSplitRange=(3, -2))


def _chart(chart: parts.Chart) -> Any:
    plan = draw(chart)
    top, drawing = plan.height, shapes.Drawing(WIDTH, plan.height, initialFontName=_REGULAR)
    for line in plan.lines:
        ends = line.x1, top - line.y1, line.x2, top - line.y2
        drawing.add(shapes.Line(*ends, strokeColor=HexColor(line.colour), strokeWidth=line.width))
    for dot in plan.dots:
        drawing.add(
            shapes.Circle(dot.x, top - dot.y, RADIUS, strokeColor=HexColor(dot.colour), fillColor=HexColor(dot.fill))
        )
    for label in plan.labels:
        look = {"fontName": _REGULAR, "fontSize": FONT_SIZE, "fillColor": HexColor(label.colour)}
        drawing.add(shapes.String(label.x, top - label.y, label.text, textAnchor=label.anchor, **look))
    return drawing
