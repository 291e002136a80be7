"""Running every attacker on a release's instances, and naming the strongest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from apps.attacks.core.parrot.at_odds import accuse_at_odds
from apps.attacks.core.parrot.instances import Instance, Target
from apps.attacks.core.parrot.parroting import Look, Parrot, parrot_looks
from apps.attacks.core.parrot.scoring import Call, Cut, Score, best_cut, cuts, score, score_by_kind
from apps.attacks.core.parrot.unlisted import accuse_unlisted
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.schemes import Scheme
from apps.surrogates.core.policies import Action, Policy

VERSION = 1

# The keys are stored. Each has a title, and what it accuses.
ATTACKERS = {
    "parrot": ("Parrot", "what its own tagger misses, wholly or in part"),
    "strict_parrot": ("Strict parrot", "only what its own tagger misses wholly"),
    "unlisted": ("List checker", "words that are on none of the lists that surrogates are drawn from"),
    "at_odds": ("Cross-checker", "names and dates at odds with the rest of the patient's notes"),
}
_MOST_CUTS = 200


@dataclass(frozen=True, slots=True)
class Accusation:
    note: Target
    instance: Instance
    attackers: tuple[str, ...]
    suspicion: float


@dataclass(frozen=True, slots=True)
class Outcome:
    """`curve` is the parrot's, were it to accuse only its surest misses."""

    notes: int
    patients: int
    scores: dict[str, Score]
    by_kind: dict[str, dict[str, Score]]
    curve: list[Cut]
    accusations: list[Accusation]

    @property
    def strongest(self) -> str:
        return max(self.scores, key=lambda name: self.scores[name].strength)

    def accused_by(self, attacker: str) -> list[Accusation]:
        """The leaks first, and then by how sure the parrot was."""
        own = [one for one in self.accusations if attacker in one.attackers]
        return sorted(own, key=lambda one: (not one.instance.is_leak, -one.suspicion))

    def figures(self) -> dict[str, Any]:
        """As JSON, with no text of any note."""
        best = best_cut(self.curve)
        shown = {*self.curve[:: len(self.curve) // _MOST_CUTS + 1], *self.curve[-1:], best}
        return {
            "version": VERSION,
            "notes": self.notes,
            "patients": self.patients,
            "strongest": self.strongest,
            "attackers": {
                name: {**asdict(own), "by_kind": {kind: asdict(one) for kind, one in self.by_kind[name].items()}}
                for name, own in self.scores.items()
            },
            "curve": [asdict(cut) for cut in self.curve if cut in shown],
            "best_cut": asdict(best) if best else None,
        }


def attack(
    targets: Sequence[Target],
    parrot: Parrot,
    *,
    language: str,
    scheme: Scheme,
    progress: Progress = unwatched,
    workers: int | None = None,
) -> Outcome:
    looks = parrot_looks(targets, parrot, language=language, scheme=scheme, progress=progress, workers=workers)
    return judge(targets, looks, language, progress)


def cautions(attacked: int, released: int, unnamed: int, policy: Policy) -> list[str]:
    """From the counts of notes: those attacked, all that were released, and those attacked that name no patient."""
    found = {
        f"Gold covers {attacked:,} of the release's {released:,} notes, and only those were attacked. A recipient "
        "could learn from all of them.": attacked < released,
        f"{unnamed:,} of the notes name no patient, so each counts as one. If some are about one person, the "
        "intervals are too narrow, and the cross-checker had less to go on.": unnamed,
        "The policy puts placeholders or masks for some kinds. A leak of those kinds shows without any attack.": any(
            action in (Action.PLACEHOLDER, Action.MASK) for action in policy.actions.values()
        ),
    }
    return [sentence for sentence, holds in found.items() if holds]


def judge(
    targets: Sequence[Target], looks: Sequence[Sequence[Look]], language: str, progress: Progress = unwatched
) -> Outcome:
    """Add the cheap attackers to the parrot's looks, and score them all."""
    patients: defaultdict[str, list[int]] = defaultdict(list)
    for at, note in enumerate(targets):
        patients[note.patient].append(at)
    judged = []
    for done, positions in enumerate(patients.values()):
        progress("Checking lists, names and dates", done, len(patients))
        for at, odd in zip(positions, accuse_at_odds([targets[at] for at in positions], language), strict=True):
            note = targets[at]
            for instance, look, *cheap in zip(
                note.instances, looks[at], accuse_unlisted(note, language), odd, strict=True
            ):
                accusing = zip(ATTACKERS, (look.misses_part, look.misses_all, *cheap), strict=True)
                judged.append(
                    Accusation(note, instance, tuple(name for name, does in accusing if does), look.suspicion)
                )
    calls = {
        name: [Call(one.note.patient, one.instance.kind, one.instance.is_leak, name in one.attackers) for one in judged]
        for name in ATTACKERS
    }
    scores = {name: score(own) for name, own in calls.items()}
    suspects = [(one.suspicion, one.instance.is_leak) for one in judged if "parrot" in one.attackers]
    return Outcome(
        len(targets),
        len(patients),
        scores,
        {name: score_by_kind(own) for name, own in calls.items()},
        cuts(suspects, scores["parrot"].leaks),
        [one for one in judged if one.attackers],
    )
