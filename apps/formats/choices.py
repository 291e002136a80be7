"""What a person may choose about an import. The page, the API and the job all use this one record."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from django.db import connection

from apps.base.core.errors import ClinSynthError
from apps.formats.core.people import PeopleOptions
from apps.formats.core.reading import ReadOptions

_VERSION = 1

NEW = "new"
NOTE_COLUMNS = ("text", "id", "patient", "line", "version", "spans")

_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)(?=[ ,;)]|$)")


@dataclass(frozen=True, slots=True)
class Choices:
    """`None` means "work it out". For a column, `""` means that there is none."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # By role.
    meta_columns: list[str] | None = None  # In a table of people, the attributes.
    date_order: str | None = None
    annotator: str | None = None
    patient_from: str | None = None
    keep_markup: bool = False
    repair: bool = False
    label_map: Mapping[str, str | None] = field(default_factory=dict)  # None drops; a new name joins the scheme.
    corpus: str | None = None  # An id, or `NEW`.
    name: str = ""
    match_by: str | None = None  # "id" or "text".
    layer: str | None = None  # The id of an imported layer to add to.
    layer_name: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {"version": _VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Choices":
        if stored.get("version", _VERSION) > _VERSION:
            raise ClinSynthError("These import settings were saved by a newer release of ClinSynth.")
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    def for_notes(self, name: str) -> ReadOptions:
        columns: dict[str, Any] = {f"{role}_column": self.columns.get(role) for role in NOTE_COLUMNS}
        return ReadOptions(
            format=self.format,
            encoding=self.encoding,
            delimiter=self.delimiter,
            sheet=self.sheet,
            meta_columns=None if self.meta_columns is None else tuple(self.meta_columns),
            annotator=self.annotator,
            patient_from=self.patient_from,
            keep_markup=self.keep_markup,
            repair=self.repair,
            allow_nul=connection.vendor != "postgresql",
            name=name,
            **columns,
        )

    def for_people(self, name: str) -> PeopleOptions:
        file = ReadOptions(
            format=self.format, encoding=self.encoding, delimiter=self.delimiter, sheet=self.sheet, name=name
        )
        attributes = None if self.meta_columns is None else tuple(self.meta_columns)
        return PeopleOptions(file, self.columns, attributes, self.date_order)


def without_flags(message: str) -> str:
    """The readers name the command line's flag that would help. Here that is a setting of the same name."""

    def setting(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        known = name.endswith("_column") or any(each.name == name for each in fields(Choices))
        return f"setting: {name.replace('_', ' ')}" if known else flag[0]

    return _FLAG.sub(setting, message)
