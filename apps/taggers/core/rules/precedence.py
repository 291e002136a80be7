"""Running every rule, and deciding which wins where two claim the same words."""

from collections.abc import Callable, Iterable

from apps.taggers.core.rules.ages import find_ages
from apps.taggers.core.rules.capitals import capitalised_words
from apps.taggers.core.rules.casual_names import find_casual_names
from apps.taggers.core.rules.codes import find_addresses, find_numbers, find_phones
from apps.taggers.core.rules.dates import find_dates
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, Find, settle
from apps.taggers.core.rules.institutions import find_institutions
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.names import find_names
from apps.taggers.core.rules.on_request import find_bare_years, find_young_ages
from apps.taggers.core.rules.places import find_places, find_streets, find_towns
from apps.taggers.core.rules.recasing import recased


def find_all(text: str, *, english: bool, every_age: bool = False, bare_years: bool = False) -> list[Find]:
    """Finds in order, none overlapping. Outside English, only the rules that need no English word lists run."""
    marks = Landmarks(text)
    if english and (text := recased(marks)) != marks.text:
        marks = Landmarks(text)
    words, dates = capitalised_words(text), list(find_dates(marks))
    # The time in 2021-07-09T08:15 does not make a longer code of the date.
    numbers = _unless(find_numbers(text), dates, lambda code, date: code.end <= date.end or text[date.end] == "T")
    names = list(find_names(marks, words, by_lists=english))
    sure_names = _at_least(CERTAIN, names)
    ranked = [*find_addresses(marks), *find_phones(marks), *_at_least(CERTAIN, numbers), *dates, *find_ages(marks)]
    asked = [*(find_young_ages(marks) if every_age else ()), *(find_bare_years(marks) if bare_years else ())]
    if not english:
        return settle(text, [*ranked, *names, *numbers, *asked])
    # Dr. Lee's clinic is no name of an institution, and Charlotte Reed no town.
    institutions = _unless(
        find_institutions(text, words), sure_names, lambda site, name: not text[name.end : site.end].strip().istitle()
    )
    places = _unless(
        find_places(text, words),
        _at_least(LIKELY, names),
        lambda place, name: name.end > place.end or name.start < place.start,
    )
    # A town before a state may be the end of an institution's name, as in "Mercy Hospital in Detroit, MI".
    ranked += [*find_streets(marks), *sure_names, *_at_least(LIKELY, institutions), *find_towns(text, words)]
    ranked += institutions
    return settle(text, [*ranked, *places, *names, *find_casual_names(marks, names), *numbers, *asked])


def _at_least(score: float, finds: list[Find]) -> list[Find]:
    return [find for find in finds if find.score >= score]


def _unless(finds: Iterable[Find], rivals: list[Find], yields: Callable[[Find, Find], bool]) -> list[Find]:
    """Drop each find that starts inside a rival and yields to it."""
    owner = {at: rival for rival in rivals for at in range(rival.start, rival.end)}
    return [find for find in finds if find.start not in owner or not yields(find, owner[find.start])]
