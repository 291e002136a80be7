"""How a person or number that comes again is replaced: by the same surrogate, by a new one, or by either."""

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.geography import Geography
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.people import People

# Dates must keep their intervals, and places must agree with each other, so those are always consistent.
_VARIED = NAME_KINDS | {Kind.IDENTIFIER, Kind.PHONE, Kind.EMAIL, Kind.USERNAME}
_CHANCE_OF_CHANGE = {"random": 1.0, "markov": 0.5}


class Repeats:
    """Takes each of a patient's mentions once, in order."""

    def __init__(self, patient: Patient) -> None:
        self._patient, self._chance = patient, _CHANCE_OF_CHANGE.get(patient.policy.repeats, 0.0)
        self._current: dict[str, Patient] = {}

    def rewrite(self, mention: Mention, start: int) -> Rewrite:
        usual = self._patient.rewrite(mention)
        if not self._chance or mention.kind not in _VARIED:
            return usual
        place = mention.note, str(start)
        if usual.entity not in self._current or self._patient.draw("repeat", *place).chance(self._chance):
            self._current[usual.entity] = self._patient.redrawn(*place, sharing=(People, Geography))
        return usual._replace(text=self._current[usual.entity].rewrite(mention).text)
