"""Reading an answer as a browser, Plotly or a spreadsheet would, to see whether what was typed is still text."""

import csv
import io
import json
import zipfile
from collections import namedtuple

import lxml.etree
import lxml.html
from openpyxl import load_workbook
from pypdf import PdfReader

MARKUP = "<b zq=1>"
TYPED = f"=1+1\"'>{MARKUP}</script>{{{{7}}}}"

Form = namedtuple("Form", "method action values boxes")


def read(response, body=None):
    """The kinds of place that show the markup as text, and what was wrong."""
    if body is None:
        body = b"".join(response) if response.streaming else response.content
    name, faults = response.get("Content-Disposition", ""), set()
    if any(MARKUP in value for value in response.headers.values()):
        faults.add("markup in a header")
    if response.get("Content-Type", "").startswith("text/html"):
        name = ".html"
    found = list(_read_file(name.rstrip('"'), body))
    return {kind for kind, fault in found if not fault}, faults | {fault for _, fault in found if fault}


def _read_file(name, body):
    if name.endswith(".html") and body.strip():
        yield from _read_page(lxml.html.document_fromstring(body.decode()))
    elif body.startswith(b"%PDF"):
        if MARKUP in " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(body)).pages).split()):
            yield "pdf", ""
    elif name.endswith((".csv", ".tsv")):
        text = body.decode("utf-8-sig")
        for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t" if name.endswith(".tsv") else ","):
            yield from ((name[-3:], "a formula" * cell.startswith("=1")) for cell in row if MARKUP in cell)
    elif name.endswith(".xlsx"):
        for cell in (cell for sheet in load_workbook(io.BytesIO(body)) for row in sheet.rows for cell in row):
            if MARKUP in str(cell.value):
                # Without the prefix, a cell turns into a formula once someone edits it.
                runs = cell.data_type == "f" or (cell.value.startswith("=") and not cell.quotePrefix)
                yield "xlsx", "a formula" * runs
    elif name.endswith(".xml"):
        root = lxml.etree.fromstring(body)
        yield "xml", "markup in XML" * bool(root.xpath("//*[@zq]"))
    elif name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            for member in archive.namelist():
                yield from _read_file(member, archive.read(member))


def _read_page(page):
    yield from (("page", f"markup in <{element.tag}>") for element in page.xpath("//*[@zq]"))
    for figure in map(json.loads, page.xpath("//script[not(@src)]/text() | //@data-figure")):
        if isinstance(figure, dict) and "layout" in figure:
            # Plotly draws some tags in the text that it is given, and shows entities as their characters.
            text = json.dumps(figure)
            if "<b z" in text or "&lt;b z" in text:
                yield "chart", "markup in a chart" * ("<b z" in text)
    for text in page.xpath("//text()[not(parent::script)] | //@*[name() != 'data-figure']"):
        if "&lt;b zq" in text:
            yield "page", f"escaped twice in <{text.getparent().tag}>"
    if MARKUP in page.text_content():
        yield "page" if page.xpath("//head/title") else "fragment", ""


def _found_in(response, path):
    is_page = response.get("Content-Type", "").startswith("text/html") and not response.streaming
    return lxml.html.document_fromstring(response.text).xpath(path) if is_page and response.text.strip() else []


def links_of(response):
    return list(map(str, _found_in(response, "//a/@href[starts-with(., '/')]")))


def forms_of(response):
    """Each form's method, its address, the values that it would send, and the names of its boxes for text."""
    for form in _found_in(response, "//form"):
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value)
        for choice in form.xpath(
            ".//select[@name][@required] | .//input[@required][@type='radio' or @type='checkbox']"
        ):
            if not any(values.get(choice.name, ())):
                values[choice.name] = [value for value in choice.xpath(".//@value") if value][:1] or ["on"]
        boxes = form.xpath(
            ".//textarea/@name | .//input[not(@type) or @type='text' or @type='search' or @type='email']/@name"
        )
        yield Form(form.method.lower(), form.get("action", "").partition("#")[0], values, list(map(str, boxes)))
