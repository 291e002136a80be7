"""The ZIP codes of the United States, read in one pass for both the rule tagger and the surrogates."""

from collections import defaultdict
from importlib import import_module
from sys import intern
from typing import NamedTuple

from apps.base.core.loading import slow_list

# A code, its town and its state. Plain tuples unpickle much faster than named ones.
Row = tuple[str, str, str]


class ZipCodes(NamedTuple):
    rows: list[Row]  # In the order of their codes.
    by_town: dict[str, list[Row]]
    ordinary_by_state: dict[str, list[Row]]  # Those in use for street addresses.
    states_by_town: dict[str, frozenset[str]]  # By each name that the postal service accepts, in lower case.


@slow_list
def zip_codes() -> ZipCodes:
    rows, by_town, ordinary, states = [], defaultdict(list), defaultdict(list), defaultdict(set)
    # A hundredth at a time: the whole table as dictionaries takes 100 MB.
    for prefix in range(100):
        for entry in import_module("zipcodes").similar_to(f"{prefix:02}"):
            row = _, town, state = entry["zip_code"], intern(entry["city"]), intern(entry["state"])
            rows.append(row)
            by_town[town].append(row)
            if entry["active"] and entry["zip_code_type"] == "STANDARD":
                ordinary[state].append(row)
            for name in (town, *entry["acceptable_cities"]) if entry["country"] == "US" else ():
                states[name.lower()].add(state)
    # Most towns are in one state, so a few thousand sets serve them all.
    shared: dict[frozenset[str], frozenset[str]] = {}
    states_by_town = {name: shared.setdefault(codes := frozenset(own), codes) for name, own in states.items()}
    return ZipCodes(sorted(rows), dict(by_town), dict(ordinary), states_by_town)
