"""UIMA's CAS as INCEpTION exports it, in JSON or XMI. Its offsets count UTF-16 units."""

import re
from collections.abc import Iterator
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.offsets import UTF16, Mark, align
from apps.formats.core.readers.span_lists import offset_of
from apps.formats.core.readers.text import file_patient
from apps.formats.core.sources import Source, split_name
from apps.formats.core.xmlstream import elements

# Annotations of the document's structure and grammar, which mark no identifier.
_STRUCTURE = re.compile(
    r"\.api\.(segmentation|lexmorph|syntax|metadata|structure|transform|type)\.|\.ctakes\..*\.(syntax|textspan)\."
    r"|(^|\.)(\w*Token|Sentence|Paragraph|DocumentAnnotation|DocumentMetaData|SourceDocumentInformation)$"
)
_LABEL_FEATURES = ("value", "kind", "label", "tag", "type", "category", "class")
_NO_LABEL = re.compile(r"[%@#^]|(xmi:id|sofa|begin|end|identifier|comment|note)$", re.IGNORECASE)
_IN_PROJECT = re.compile(r"(|.*/)(source|annotation|curation)(_ser)?/([^/]+)(?:/([^/.]+).*)?")


def from_json(record: dict[str, Any], context: Context, source: Source) -> Draft:
    structures = record["%FEATURE_STRUCTURES"]
    if isinstance(structures, dict):
        structures = [{"%ID": key, **each} for key, each in structures.items() if isinstance(each, dict)]
    if not isinstance(structures, list) or not all(isinstance(each, dict) for each in structures):
        raise InputError("%FEATURE_STRUCTURES must be a list of objects")
    return _draft(structures, context, source)


def read_xmi(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        (root,) = elements(decoded.chunks(), source, bool)
    structures = []
    for node in root.children:
        prefix, _, name = node.name.rpartition(":")
        package = root.attributes.get(f"xmlns:{prefix}", "").removeprefix("http:///").removesuffix(".ecore")
        own = {"%TYPE": f"{package.replace('/', '.')}.{name}", "%ID": node.get("xmi:id"), "@sofa": node.get("sofa")}
        structures.append({**node.attributes, **own, "%LINE": node.line})
    try:
        yield _draft(structures, context, source)
    except InputError as error:
        raise type(error)(error.cause, source.name, error.line) from None


def _draft(structures: list[dict[str, Any]], context: Context, source: Source) -> Draft:
    sofas = [each for each in structures if isinstance(each.get("sofaString"), str)]
    if not sofas:
        raise NothingToReadError("the CAS holds no text")
    sofa = next((each for each in sofas if each.get("sofaID") == "_InitialView"), sofas[0])
    marks, title = [], None
    for each in structures:
        kind = str(each.get("%TYPE"))
        if kind.endswith("DocumentMetaData") and isinstance(each.get("documentTitle"), str):
            title = split_name(each["documentTitle"])[0]
        if ("end" not in each and "begin" not in each) or _STRUCTURE.search(kind):
            continue
        mark = Mark(
            offset_of(each.get("begin", 0)), offset_of(each.get("end", 0)), _label(kind, each), None, each.get("%LINE")
        )
        in_view = each.get("@sofa") is None or str(each["@sofa"]) == str(sofa.get("%ID"))
        if in_view and mark.start != mark.end and not {"@Governor", "Governor"} & each.keys():
            marks.append(mark)
        else:
            context.notice("UIMA relations, empty annotations and annotations of other views, skipped", source)
    spans, _ = align(sofa["sofaString"], marks, [UTF16], source.name)
    return Draft(sofa["sofaString"], title or context.files.note_id(source), file_patient(source, context), spans)


def _label(kind: str, structure: dict[str, Any]) -> str:
    """A layer's tag is a feature, under any name that the project gave it."""
    features = {
        name.lower(): value
        for name, value in structure.items()
        if isinstance(value, str) and value.strip() and value not in ("true", "false") and not _NO_LABEL.match(name)
    }
    named = next((features[name] for name in _LABEL_FEATURES if name in features), None)
    return named or next(iter(features.values()), kind.rpartition(".")[2])


def is_superseded(source: Source, context: Context) -> bool:
    """A project export has each document many times. The curated copy counts, else an annotator's, else the source."""
    found = _IN_PROJECT.fullmatch(source.path)
    if not found or not context.files.under(f"{found[1]}exportedproject"):
        return False
    root, stage, serialised, document, user = found.groups()
    wanted = context.options.annotator
    curated = not wanted and bool(context.files.under(f"{root}curation/{document}/"))
    if serialised or user == "INITIAL_CAS":
        return True
    if stage == "source":
        copies = context.files.under(f"{root}annotation/{document}/{f'{wanted}.' if wanted else ''}")
        return curated or any("/INITIAL_CAS" not in path for path in copies)
    return not curated if stage == "curation" else curated or bool(wanted and user != wanted)
