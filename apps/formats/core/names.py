"""The names of the formats, and the other ways in which people spell them."""

from collections.abc import Collection

from apps.base.core.errors import InputError
from apps.formats.core.columns import plain

TITLES = {
    "jsonl": "JSON Lines",
    "csv": "CSV",
    "tsv": "TSV",
    "xlsx": "Excel",
    "parquet": "Parquet",
    "text": "Text files",
    "brat": "brat",
    "i2b2-2006": "i2b2 2006 XML",
    "i2b2-2014": "i2b2 2014 or MEDDOCAN XML",
    "physionet": "PhysioNet deid",
    "mat-json": "MIST's MAT-JSON",
    "conll": "CoNLL",
    "label-studio": "Label Studio",
    "doccano": "doccano",
    "prodigy": "Prodigy",
    "uima-json": "UIMA CAS JSON",
    "uima-xmi": "UIMA CAS XMI",
    "fhir": "FHIR DocumentReference",
}
_ALIASES = {
    "jsonl": "json ndjson jsonlines native",
    "csv": "omop clarity table psv",
    "tsv": "tab",
    "xlsx": "excel xlsm",
    "parquet": "pq",
    "text": "txt plain plaintext",
    "brat": "ann standoff",
    "i2b2-2006": "i2b206",
    "i2b2-2014": "i2b2 i2b214 i2b2xml i2b22014xml n2c2 xml meddocan meddocanxml",
    "physionet": "deid physionetdeid",
    "mat-json": "mat mist matjsonv1 matjsonv2 mistjson",
    "conll": "conll2002 conll2003 iob iob2 bio",
    "label-studio": "ls labelstudiojson",
    "uima-json": "uima uimacas cas casjson uimacasjson inception",
    "uima-xmi": "xmi",
    "fhir": "fhirndjson documentreference fhirbundle",
}
_BY_SPELLING = {spelling: name for name in TITLES for spelling in (plain(name), *_ALIASES.get(name, "").split())}


def format_named(spelling: str, among: Collection[str] = TITLES) -> str:
    name = _BY_SPELLING.get(plain(spelling))
    if name is None or name not in among:
        fault = f"unknown format {spelling!r}" if name is None else f"{TITLES[name]} is read but not written"
        raise InputError(f"{fault}; use one of {', '.join(among)}")
    return name
