"""How each app's `routes.py` says who may use its routes."""

from dataclasses import dataclass

# Each persona but the stranger is the attribute of that name on `Team`.
MANAGER = frozenset({"manager"})
OVERSEERS = MANAGER | {"officer"}
MEMBERS = OVERSEERS | {"annotator", "adjudicator", "reader"}
ADMINISTRATOR = frozenset({"administrator"})
SIGNED_IN = MEMBERS | ADMINISTRATOR | {"outsider"}
EVERYONE = SIGNED_IN | {"stranger"}

# In the text, ids and metadata of the walk's original notes.
SECRET = "Zebedee"


@dataclass
class Route:
    name: str
    arguments: list
    methods: dict  # For each method that the route answers, who may use it.
    shows_notes_to: frozenset  # Anyone else must find no `SECRET` in the response.
    query: str


def route(name, *arguments, shows_notes_to=OVERSEERS, query="", **methods):
    return Route(name, list(arguments), methods, frozenset(shows_notes_to), query)
