"""The attacker who reads all of a patient's notes, and accuses names and dates that do not fit the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from apps.attacks.core.parrot.instances import Target
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.date_parsing import read_dates
from apps.surrogates.core.keys import Key
from apps.surrogates.core.name_parsing import name_parts
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.surrogates.core.rewriting import rewrite
from apps.surrogates.core.timeline import Timeline

# A note's position among the patient's, and an instance's within it.
_Place = tuple[int, int]

# Dates are shifted back by up to a year, so a real one lies ahead of its neighbours by no more than that.
_LEAST_LEAD, _MOST_LEAD = 28, 400


def accuse_at_odds(notes: Sequence[Target], language: str) -> list[list[bool]]:
    """For each instance of each of one patient's notes."""
    accused = {*_odd_names(notes, language), *_odd_dates(notes, language)}
    return [[(number, at) in accused for at in range(len(note.instances))] for number, note in enumerate(notes)]


def _odd_names(notes: Sequence[Target], language: str) -> Iterator[_Place]:
    names = {
        (number, at): (one.kind, frozenset(p.key for p in name_parts(note.text_of(one), language) if not p.initials))
        for number, note in enumerate(notes)
        for at, one in enumerate(note.instances)
        if one.kind in NAME_KINDS
    }
    mentions = Counter(word for _, words in names.values() for word in words)
    of_patient = Counter(word for kind, words in names.values() if kind == Kind.PATIENT_NAME for word in words)
    forms = Counter(words for _, words in names.values())
    most = max(of_patient.values(), default=0)
    for place, (kind, words) in names.items():
        # A patient has one name, and this is not the one that the notes keep giving.
        is_another = kind == Kind.PATIENT_NAME and bool(words) and 2 * max(mentions[word] for word in words) <= most
        # Half replaced: Ana Ruiz, where the notes say Ana Soler more often.
        is_mixed = any(
            count > forms[words] and words & other and words - other and other - words for other, count in forms.items()
        )
        if is_another or is_mixed:
            yield place


def _odd_dates(notes: Sequence[Target], language: str) -> Iterator[_Place]:
    days = _days(notes, language)
    by_note: dict[int, dict[_Place, date]] = {}
    for place, day in days.items():
        by_note.setdefault(place[0], {})[place] = day
    for own in by_note.values():
        # A note's own dates say most. With too few of them, all the patient's are asked.
        rest = own if len(own) > 2 else days
        if len(rest) > 2:
            before, latest = sorted(rest.values())[-2:]
            if _LEAST_LEAD <= (latest - before).days <= _MOST_LEAD:
                yield from (place for place, day in own.items() if day == latest)


def _days(notes: Sequence[Target], language: str) -> dict[_Place, date]:
    """Dates with a month and a year, read as the surrogates' own code would read them."""
    mentions = {
        (number, at): Mention(Kind.DATE, note.text_of(one), note=note.id)
        for number, note in enumerate(notes)
        for at, one in enumerate(note.instances)
        if one.kind == Kind.DATE
    }
    patient = Patient(
        list(mentions.values()), key=Key(b""), name="", language=language, policy=DEFAULT_POLICY, rewrite=rewrite
    )
    timeline, days = Timeline(patient), {}
    for place, mention in mentions.items():
        for found in read_dates(mention.text, language).dates[-1:]:
            if "year" in found.fields and len(found.fields) > 1:
                days[place] = timeline.meant(mention, found).day
    return days
