"""FHIR `Patient` and `Practitioner` resources, as rows of a table."""

import re
from collections.abc import Iterator
from typing import Any

from apps.formats.core.readers.fhir import Records, concept, dig, objects, resources
from apps.formats.core.tables.table import Row


def rows(records: Records, kind: str) -> Iterator[Row]:
    for line, resource in resources(records):
        if resource.get("resourceType") != kind:
            continue
        names = sorted(objects(resource.get("name")), key=lambda name: name.get("use") != "official")
        written = [full for name in names if (full := _full_name(name))]
        born = resource.get("birthDate")
        partial = isinstance(born, str) and re.fullmatch(r"\d{4}(-\d\d)?", born)
        contacts = objects(resource.get("telecom"))
        row = {
            "id": resource["id"],
            "name": written[0] if written else None,
            "other_names": written[1:],
            "identifiers": [each.get("value") for each in objects(resource.get("identifier"))],
            "birth_date": None if partial else born,
            "birth_year": born[:4] if partial and born else None,
            "gender": resource.get("gender"),
            "marital_status": concept(resource.get("maritalStatus")),
            "street": _words(dig(resource, "address", "line")),
            "city": dig(resource, "address", "city"),
            "state": dig(resource, "address", "state"),
            "postal_code": dig(resource, "address", "postalCode"),
            "country": dig(resource, "address", "country"),
            **{
                way: next((each.get("value") for each in contacts if each.get("system") == way), None)
                for way in ("phone", "email")
            },
        }
        yield line, row


def _full_name(name: dict[str, Any]) -> str:
    return f"{_words(name.get('given'))} {_words(name.get('family'))}".strip() or _words(name.get("text"))


def _words(value: Any) -> str:
    return " ".join(word for word in (value if isinstance(value, list) else [value]) if isinstance(word, str))
