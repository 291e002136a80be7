"""The identifiers that templates ask for, in the many ways in which people write them."""

from collections.abc import Callable
from datetime import date, timedelta

from apps.demo.core.cast import ADULT, Case, Person, invent_person, seeded, some_town, staff
from apps.demo.core.grammar import Piece, prose
from apps.surrogates.core.draws import Draw
from apps.surrogates.core.spelling import fold

_OLDEST_UNLABELLED_AGE = 89
# Spelled out, because the names that `strftime` gives depend on the locale.
_MONTHS = "January February March April May June July August September October November December"
_USUAL_DATES = ("{m:02}/{d:02}/{y}",) * 4 + ("{m}/{d}/{y}", "{m}/{d}/{yy}", "{month} {d}, {y}", "{y}-{m:02}-{d:02}")
_ODD_DATES = ("{d} {mon} {y}", "{d:02}{mon}{y}", "{m}.{d}.{yy}", "{mon} {nth} '{yy}", "{m:02}-{d:02}-{yy}")
_NEAR_DATES = ("{m}/{d}", "{m}/{d}", "{mon} {d}", "{month} {nth}", "the {nth} of {month}")
_PHONES = ("{}-{}-{}", "{}-{}-{}", "({}) {}-{}", "({}) {}-{}", "{}.{}.{}", "{} {} {}", "{}{}{}", "{1}-{2}")
_PRONOUNS = {
    "F": {"he": "she", "his": "her", "him": "her", "man": "woman", "child": "girl", "title": "Ms."},
    "M": {"he": "he", "his": "his", "him": "him", "man": "man", "child": "boy", "title": "Mr."},
}


class Identifiers:
    """Fills the slots of one note. What belongs to the patient is the same in all of their notes."""

    def __init__(self, case: Case, author: Person, today: date, draw: Draw) -> None:
        self._case, self._today, self._draw = case, today, draw
        self._date_form = draw.choice(_USUAL_DATES)
        self._people = {
            **{role: (person, "DOCTOR") for role, person in case.team.items()},
            "author": (author, "DOCTOR"),
            "covering": (draw.choice(staff()["resident"]), "DOCTOR"),
            "nurse": (draw.choice([nurse for nurse in staff()["nurse"] if nurse != author]), "DOCTOR"),
            "other_nurse": (draw.choice(staff()["nurse"]), "DOCTOR"),
            "patient": (case.person, "PATIENT"),
            "kin": (case.kin, "NAME"),
            "friend": (invent_person(draw), "NAME"),
        }
        self._makers = self._names() | self._dates() | self._places() | self._numbers()

    def fill(self, slot: str) -> list[Piece]:
        if slot in self._makers:
            made = self._makers[slot]()
            return [made] if isinstance(made, Piece) else made
        if slot in self._people:
            return [self._person(slot, "full")]
        role, _, form = slot.rpartition("_")
        return [self._person(role, form)]

    def _own(self, purpose: str) -> Draw:
        return seeded(self._case.id, purpose)

    def _person(self, role: str, form: str) -> Piece:
        person, label = self._people[role]
        first, middle, last = person.first, person.middle, person.last
        if form == "email":
            host = self._own(role).choice(prose("cast")["mail_hosts"]) if label != "DOCTOR" else "qvhealth.org"
            local = self._own(role).choice(
                (f"{first}.{last}", f"{first[0]}{last}", f"{person.nickname}{last}{len(last)}4")
            )
            return Piece(f"{fold(local).replace(' ', '').replace(chr(39), '').replace('..', '.')}@{host}", "EMAIL")
        forms = {
            "full": (person.name, person.name, person.name, f"{first} {middle}. {last}"),
            "header": (f"{last}, {first}", f"{last}, {first} {middle}".upper(), f"{last},{first}".upper(), person.name),
            "short": (f"{first[0]}. {last}", f"{first[0]}.{last}", f"{first} {last[0]}."),
            "initials": (first[0] + last[0], first[0] + middle + last[0]),
            "first": (first, first, person.nickname) if label == "NAME" else (first,),
            "last": (last,),
        }
        return Piece(self._draw.choice(forms[form]), label)

    def _names(self) -> dict[str, Callable[[], Piece | list[Piece]]]:
        case, person = self._case, self._case.person
        age, words = case.age_on(self._today), _PRONOUNS[person.sex]
        first = Piece(person.first, "PATIENT")
        title = "Mrs." if case.relation == "husband" else words["title"]
        return {
            "he": lambda: Piece(words["he"]),
            "his": lambda: Piece(words["his"]),
            "him": lambda: Piece(words["him"]),
            "man": lambda: Piece(words["man" if age >= ADULT else "child"]),
            "sex": lambda: Piece(person.sex),
            "relation": lambda: Piece(case.relation),
            "specialty": lambda: Piece(case.condition["specialty"]),
            "age": lambda: Piece(str(age), "AGE" if age > _OLDEST_UNLABELLED_AGE else None),
            "first": lambda: first,
            "last": lambda: Piece(person.last, "PATIENT"),
            "nickname": lambda: Piece(person.nickname, "PATIENT"),
            "short_name": lambda: self._person("patient", "short"),
            "email": lambda: self._person("patient", "email"),
            "mr": lambda: [Piece(f"{title} "), Piece(person.last, "PATIENT")] if age >= ADULT else first,
            "doctor": lambda: [Piece(self._draw.choice(("Dr. ", "Dr. ", "Dr "))), self._person("attending", "last")],
            "baby": lambda: Piece(invent_person(self._own("baby"), "F").first, "NAME"),
            "typist": lambda: Piece(self._draw.choice(("mlk", "jb", "rt", "cas", "dw")), "DOCTOR"),
        }

    def _date(self, day: date, *, near: bool = False, form: str | None = None) -> Piece:
        if form is None:
            odd = self._draw.choice(_ODD_DATES) if self._draw.chance(0.06) else self._date_form
            form = self._draw.choice(_NEAR_DATES) if near and self._draw.chance(0.55) else odd
        month = _MONTHS.split()[day.month - 1]
        suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        fields = {
            "d": day.day,
            "m": day.month,
            "y": day.year,
            "yy": f"{day.year % 100:02}",
            "nth": f"{day.day}{suffix}",
        }
        return Piece(form.format(month=month, mon=month[:3], **fields), "DATE")

    def _dates(self) -> dict[str, Callable[[], Piece | list[Piece]]]:
        case, draw, today = self._case, self._draw, self._today

        def days(start: date, low: int, high: int, source: Draw = draw) -> date:
            return start + timedelta(days=source.between(low, high))

        def month(day: date) -> Piece:
            return self._date(day, form=draw.choice(("{month} {y}", "{month} of {y}", "{m}/{y}", "{mon} {y}")))

        return {
            "today": lambda: self._date(today),
            "dob": lambda: self._date(case.born),
            "admitted": lambda: self._date(case.admitted, near=today != case.discharged),
            "discharged": lambda: self._date(case.discharged, near=True),
            "recent": lambda: self._date(days(min(today, case.admitted), -5, -2, self._own("recent")), near=True),
            "past": lambda: self._date(days(case.admitted, -200, -70, self._own("past"))),
            "past_month": lambda: month(days(case.admitted, -700, -300, self._own("past_month"))),
            "year": lambda: Piece(str(case.admitted.year - self._own("year").between(3, 9)), "DATE"),
            "soon_after": lambda: self._date(days(today, 1, 2), near=True),
            "soon": lambda: self._date(days(max(today, case.discharged), 9, 30), near=True),
            "next_month": lambda: self._date(days(today, 60, 100), form="{month}"),
            "time": lambda: Piece(f"{draw.between(8, 17):02}{draw.choice((':', ':', ''))}{draw.below(12) * 5:02}"),
        }

    def _places(self) -> dict[str, Callable[[], Piece | list[Piece]]]:
        lists, town = prose("cast"), self._case.town
        hospital = self._own("hospital").choice(lists["hospitals"])
        other = self._own("other_hospital").choice([name for name in lists["hospitals"] if name != hospital])

        def street(source: Draw) -> Piece:
            name, kind = source.choice(lists["streets"].split()), source.choice(lists["street_types"])
            unit = f", Apt {source.between(1, 9)}{source.choice('ABC')}" if source.chance(0.25) else ""
            return Piece(f"{source.between(3, 480)} {name} {kind}{unit}", "STREET")

        def listed(name: str, label: str = "ORGANIZATION") -> Callable[[], Piece]:
            return lambda: Piece(self._own(name).choice(lists[name]), label)

        def clinic() -> Draw:
            return seeded(listed("clinics")().text)

        city = Piece(town.name, "CITY")
        return {
            "city": lambda: city,
            "street": lambda: street(self._own("street")),
            "address": lambda: [street(self._own("street")), Piece(", "), city, Piece(", MA "), Piece(town.zip, "ZIP")],
            "other_street": lambda: street(self._draw),
            "other_city": lambda: Piece(some_town(self._own("other_city")).name, "CITY"),
            "clinic_street": lambda: Piece(street(clinic()).text.partition(",")[0], "STREET"),
            "clinic_city": lambda: Piece(some_town(clinic()).name, "CITY"),
            "hospital": lambda: Piece(hospital.split("/")[0], "ORGANIZATION"),
            "hospital_short": lambda: Piece(hospital.split("/")[1], "ORGANIZATION"),
            "other_hospital": lambda: Piece(other.split("/")[0], "ORGANIZATION"),
            "other_hospital_short": lambda: Piece(other.split("/")[1], "ORGANIZATION"),
            "clinic": listed("clinics"),
            "rehab": listed("rehabs"),
            "agency": listed("agencies"),
            "pharmacy": listed("pharmacies"),
            "employer": listed("employers"),
            "landmark": listed("landmarks", "LOCATION"),
        }

    def _numbers(self) -> dict[str, Callable[[], Piece | list[Piece]]]:
        draw, author = self._draw, self._people["author"][0].name

        def phone(source: Draw, label: str = "PHONE") -> Piece:
            parts = self._case.town.area_code, source.between(221, 989), source.digits(4)
            return Piece(draw.choice(_PHONES).format(*parts), label)

        def shaped(shape: str, source: Draw, label: str) -> Piece:
            alphabets = {"#": "0123456789", "@": "ABCDEFGHJKLMNPRSTVWXZ"}
            return Piece("".join(source.choice(alphabets.get(mark, mark)) for mark in shape), label)

        return {
            "mrn": lambda: Piece(self._case.mrn, "MRN"),
            "phone": lambda: phone(self._own("phone")),
            "kin_phone": lambda: phone(self._own("kin_phone")),
            "office_phone": lambda: phone(draw),
            "fax": lambda: phone(self._own("fax"), "FAX"),
            "pager": lambda: shaped("3####", seeded(author), "PHONE"),
            "npi": lambda: shaped("1#########", seeded(author, "npi"), "ID"),
            "licence": lambda: shaped("S########", draw, "LICENSE"),
            "accession": lambda: shaped(draw.choice(("@@##-#####", "8#######")), draw, "ID"),
            "account": lambda: shaped("40########", self._own("account"), "ACCOUNT"),
            "plan_id": lambda: shaped("@@@#########", self._own("plan"), "HEALTH_PLAN"),
            "ssn": lambda: shaped("9##-0#-####", self._own("ssn"), "SSN"),
            "device": lambda: shaped("@@######", self._own("device"), "DEVICE"),
            "plate": lambda: shaped("#@@@##", self._own("plate"), "VEHICLE"),
            "url": lambda: shaped("https://portal.qvhealth.org/r/######", draw, "URL"),
            "ip": lambda: Piece(f"73.{draw.below(256)}.{draw.below(256)}.{draw.between(2, 254)}", "IP_ADDRESS"),
        }
