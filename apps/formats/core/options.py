"""What a user may choose about how input is read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.limits import Limits

_VERSION = 1


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`None` means "find it from the content". For a column, `""` means "there is none"."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None
    line_column: str | None = None
    version_column: str | None = None
    spans_column: str | None = None
    meta_columns: tuple[str, ...] | None = None  # By default, every other column.
    label_map: Mapping[str, str | None] = field(default_factory=dict)  # None drops the label's spans.
    annotator: str | None = None  # Whose spans to take from an export that holds several people's.
    patient_from: str | None = None  # For one note a file: "folder", or "name" for the start of the file's name.
    keep_markup: bool = False  # Leave RTF and HTML bodies as they are.
    repair: bool = False  # Put U+FFFD for lone surrogates and NUL.
    allow_nul: bool = True  # PostgreSQL cannot store NUL.
    name: str | None = None  # What messages call the input; "" leaves a folder's own name out.
    limits: Limits | None = None  # By default, the environment's.

    def as_dict(self) -> dict[str, Any]:
        meta_columns = None if self.meta_columns is None else list(self.meta_columns)
        return {"version": _VERSION, **asdict(self), "meta_columns": meta_columns}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "ReadOptions":
        if stored.get("version", _VERSION) != _VERSION:
            raise InputError("these import options were saved by a newer release of ClinSynth")
        known = {each.name: stored[each.name] for each in fields(cls) if stored.get(each.name) is not None}
        if "meta_columns" in known:
            known["meta_columns"] = tuple(known["meta_columns"])
        if "limits" in known:
            known["limits"] = Limits(**known["limits"])
        return cls(**known)
