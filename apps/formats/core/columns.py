"""Which column plays which role, from the names that warehouses and tools give them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache


def words(listing: str) -> list[str]:
    return listing.split()


# Each role's names as `plain` gives them, best first.
SURE_TEXT = words(
    "text notetext reporttext documenttext doctext notebody notecontent notetxt clinicalnote clinicaltext notetextfull "
    "fulltext rawtext freetext plaintext textbody texto textonota textoclinico texte"
)
LIKELY_TEXT = words(
    "note notes clinicalnotes body content contents report document narrative transcription transcript letter "
    "dischargesummary progressnote txt nota notas notaclinica informe contenido data"
)
NOTE_ROLES = {
    "text": [*SURE_TEXT, *LIKELY_TEXT],
    "id": words(
        "noteid id documentid docid reportid notekey clinicalnotekey noteidentifier notenumber noteno notenum textid "
        "idnota notaid iddocumento idinforme rowid recordid uid uuid filename hnonoteid notecsnid"
    ),
    "patient": words(
        "patient patientid personid patid subjectid ptid patientkey patientdurablekey patientnum patientnumber "
        "patientno patientidentifier mrn patmrnid patientmrn patmrn medicalrecordnumber empi memberid paciente "
        "idpaciente pacienteid nhc nhsnumber"
    ),
    "line": words("line lineno linenum linenumber linenbr noteline notelinenum notelinenumber notelinenbr linea"),
    "version": words(
        "version noteversion versionnumber versionno versionnum versionnbr versionid noteversionnumber noteversionnum "
        "notever revision revisionnumber contactnum contactdatereal contactserialnum notecsnid"
    ),
    "spans": ["spans"],
}
# These name a note only if no two rows share a value.
LIKELY_ID = words("encounterid visitid caseid accession accessionnumber")
# Beside a line column, these name what the lines add up to.
LINES_OF = words("orderprocid orderid messageid")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


def first_named(columns: Iterable[str], names: Iterable[str]) -> str | None:
    by_name: dict[str, str] = {}
    for column in columns:
        by_name.setdefault(plain(column), column)
    return next((by_name[name] for name in names if name in by_name), None)


def find_column(columns: Sequence[str], asked: str) -> str | None:
    """The column that a user means: by its name, in any case, or by its number."""
    if asked in columns:
        return asked
    found = first_named(columns, [plain(asked)])
    if found is None and asked.isdecimal() and len(asked) < 6 and 1 <= int(asked) <= len(columns):
        return columns[int(asked) - 1]
    return found


def assign(
    columns: Sequence[str], roles: Mapping[str, Sequence[str]], asked: Mapping[str, str | None]
) -> tuple[dict[str, str], list[str]]:
    """The column of each role, and the names that were asked for but are not there."""
    found = {role: find_column(columns, name) for role, name in asked.items() if name}
    chosen = {role: column for role, column in found.items() if column is not None}
    for role, names in roles.items():
        if asked.get(role) is None:
            free = (column for column in columns if column not in chosen.values())
            if (column := first_named(free, names)) is not None:
                chosen[role] = column
    return chosen, [str(asked[role]) for role, column in found.items() if column is None]


def listed(columns: Sequence[str]) -> str:
    """Column names for a message. What is too long for a name may be part of a note, and is left out."""
    names = [name if len(name) <= 40 and name.count(" ") < 4 else "..." for name in columns[:30]]
    return ", ".join(names) + (", ..." if len(columns) > 30 else "")
