"""The demo's invented patients, their families and the staff who look after them."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any

from apps.demo.core.grammar import prose
from apps.surrogates.core.draws import Draw

PATIENTS = 100
ADULT = 18

_STAFF = {
    "attending": 24,
    "pcp": 22,
    "emergency": 10,
    "radiologist": 8,
    "nurse": 26,
    "social_worker": 6,
    "resident": 24,
}
_FIRST_ADMISSION = date(2022, 1, 10)


@dataclass(frozen=True, slots=True)
class Person:
    first: str
    nickname: str
    middle: str
    last: str
    sex: str

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"


@dataclass(frozen=True, slots=True)
class Town:
    name: str
    zip: str
    area_code: str


@dataclass(frozen=True, slots=True)
class Case:
    """A patient and the one admission around which their notes are written."""

    id: str
    person: Person
    born: date
    mrn: str
    town: Town
    kin: Person
    relation: str
    condition: dict[str, Any]
    admitted: date
    discharged: date
    team: dict[str, Person]

    def age_on(self, day: date) -> int:
        return day.year - self.born.year - ((day.month, day.day) < (self.born.month, self.born.day))


def seeded(*purpose: str) -> Draw:
    return Draw("/".join(("demo", *purpose)).encode())


def invent_person(draw: Draw, sex: str | None = None, last: str | None = None) -> Person:
    lists = prose("cast")
    sex = sex or draw.choice("FM")
    first, _, nickname = draw.choice(lists["women" if sex == "F" else "men"].split()).partition("/")
    if last is None:
        last = draw.choice(lists["compound_surnames"] if draw.chance(0.03) else lists["surnames"].split())
        if draw.chance(0.05):
            last += "-" + draw.choice(lists["surnames"].split())
    return Person(first, nickname or first, draw.choice("ABCDEFGHJKLMNPRSTW"), last, sex)


def some_town(draw: Draw) -> Town:
    return Town(*draw.choice(prose("cast")["towns"]).rsplit(" ", 2))


@cache
def staff() -> dict[str, list[Person]]:
    return {role: [invent_person(seeded(role, str(n))) for n in range(count)] for role, count in _STAFF.items()}


@cache
def cases() -> list[Case]:
    conditions = [*prose("conditions-medical").values(), *prose("conditions-other").values()]
    specialties = sorted({condition["specialty"] for condition in conditions})
    found = []
    for number in range(PATIENTS):
        condition = conditions[number % len(conditions)]
        attendings = staff()["attending"][specialties.index(condition["specialty"]) :: len(specialties)]
        found.append(_case(f"P{number + 1:03}", condition, attendings))
    return found


def _case(patient_id: str, condition: dict[str, Any], attendings: list[Person]) -> Case:
    draw = seeded("case", patient_id)
    person = invent_person(draw, condition.get("sex"))
    admitted = _FIRST_ADMISSION + timedelta(days=draw.below(1000))
    age = draw.between(*condition["ages"])
    relation, sex = draw.choice(_relations(age, person.sex))
    team = {role: draw.choice(people) for role, people in staff().items()}
    team |= {
        "attending": draw.choice(attendings),
        "consultant": draw.choice([doctor for doctor in staff()["attending"] if doctor not in attendings]),
    }
    return Case(
        id=patient_id,
        person=person,
        born=admitted - timedelta(days=round(age * 365.25) + draw.between(45, 300)),
        mrn=str(draw.between(1_000_000, 9_999_999)),
        town=some_town(draw),
        kin=invent_person(draw, sex, person.last if draw.chance(0.7) else None),
        relation=relation,
        condition=condition,
        admitted=admitted,
        discharged=admitted + timedelta(days=draw.between(*condition["stay"])),
        team=team,
    )


def _relations(age: int, sex: str) -> list[tuple[str, str]]:
    spouse = ("husband", "M") if sex == "F" else ("wife", "F")
    if age < ADULT:
        return [("mother", "F"), ("mother", "F"), ("father", "M"), ("grandmother", "F")]
    if age < 55:
        return [spouse, spouse, ("sister", "F"), ("brother", "M"), ("mother", "F")]
    return [spouse, ("daughter", "F"), ("daughter", "F"), ("son", "M"), ("niece", "F")]
