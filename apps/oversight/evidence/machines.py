"""What the parrot and the linkage attack found in a release."""

from dataclasses import replace

from django.db.models import Q

from apps.attacks import services
from apps.attacks.core.linkage import attack as linkage
from apps.attacks.core.parrot import attack as parrot
from apps.attacks.models import Attack
from apps.attacks.verdicts import FEW_LEAKS, Verdict, parrot_cautions, ranged
from apps.base.templatetags.figures import counted, percent
from apps.corpora.models import Layer
from apps.oversight.core.dossier import Item, Link, State
from apps.oversight.core.weighing import Result, state_of, weigh
from apps.oversight.evidence.scene import NEWER_GOLD, Inputs, Scene, from_elsewhere, grouped, with_action
from apps.releases.making.measuring import gold_biases
from apps.releases.models import Release

PARROT, LINKAGE = "parrot", "linkage"

_TWIN = "The attack worked on another release of the same notes with the same spans, which has the same leaks."
_LINKED_TWIN = "This was measured on another release of the same notes, by the same tagger or layer."


class Machines:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        wanted = Q(release__in=scene.with_earlier) | Q(release__in=scene.all_twins, method=LINKAGE)
        rows = Attack.objects.filter(wanted).select_related("provenance").defer("figures")
        self._attacks = grouped(rows, lambda one: (one.release_id, one.method))
        self._inputs = Inputs(scene.project, (one.provenance for one in rows))
        layers = [source["id"] for one in rows if one.method == PARROT for source in one.provenance.inputs]
        self._gold = {str(one.id): one for one in Layer.objects.filter(id__in=layers).select_related("corpus")}
        worked = Attack.objects.filter(project=scene.project, method=PARROT, summary__verdict=Verdict.SUCCEEDED.value)
        self._broken = set(worked.values_list("release", flat=True))
        self._linked = [one for one in rows if one.method == LINKAGE]

    def _worked_on_a_twin(self, release: Release) -> bool:
        return not self._broken.isdisjoint(self._scene.twins(release))

    def _linked_twins(self, release: Release) -> list[Attack]:
        twins = self._scene.twins(release)
        return [one for one in self._linked if one.release_id in twins and one.summary["numbers"].get("chance")]

    def items(self, release: Release) -> list[Item]:
        scene = self._scene
        run = Link("Run the parrot attack", scene.url("attacks:new-parrot", release.id))
        never = "No program has tried to tell this release's leaks from its surrogates."
        if not scene.gold_id(release):
            run = Link("Annotate some of the originals", scene.url("annotation:new-batch"))
            never += " That needs gold for its notes, other than any spans that it was made from."
        parroted = self._weighed(release, PARROT, services.PARROT, never)
        counts = scene.measurements[release.corpus_id][:1]
        if parroted.state == State.BIASED and any(one.figures["notes"] < release.corpus.note_count for one in counts):
            run = Link("Annotate the rest of the originals", scene.url("annotation:new-batch"))
        link = Link("Run the linkage attack", scene.url("attacks:new-linkage", release.id))
        return [
            with_action(parroted, run),
            with_action(self._weighed(release, LINKAGE, services.LINKAGE, "Nobody has tried to name a patient."), link),
        ]

    def _weighed(self, release: Release, key: str, job: str, never: str) -> Item:
        read = self._parrot if key == PARROT else self._linkage
        results = [read(release, attack) for attack in self._attacks[release.id, key]]
        for earlier in self._scene.earlier(release):
            found = (read(earlier, attack) for attack in self._attacks[earlier.id, key])
            results += [self._scene.carried(one, earlier, release) for one in found]
        if key == LINKAGE and (others := self._linked_twins(release)):
            worst = max(others, key=lambda one: one.summary["numbers"]["chance"]["value"])
            results.append(from_elsewhere(self._linkage(None, worst), _LINKED_TWIN))
        cautions = (_TWIN,) if key == PARROT and self._worked_on_a_twin(release) else ()
        missing = Result(Item.of(key, State.MISSING, sentence=never, cautions=cautions))
        return weigh([*results, *self._scene.running(key, job, release), missing])

    def _parrot(self, release: Release, attack: Attack) -> Result:
        scene, numbers = self._scene, attack.summary["numbers"]
        name, cut, precision = numbers["attacker"], numbers.get("best_cut"), numbers["precision"]
        # Every other stored caution is a reason to think that a recipient would do better.
        remarks = parrot_cautions({"strongest": name, "attackers": {name: numbers}, "best_cut": cut})
        biases = [one for one in attack.cautions if one not in remarks]
        biases += scene.tagger_biases(release) + scene.layer_biases(release)
        biases += ["This version has fixes, made with the gold's leaks in view."] if scene.is_fixed(release) else []
        biases += [_TWIN] if self._worked_on_a_twin(release) else []
        stale = self._inputs.staleness(attack.provenance, parrot.VERSION)
        for gold in (self._gold[one["id"]] for one in attack.provenance.inputs if one["id"] in self._gold):
            biases += gold_biases(release, gold)
            stale += [NEWER_GOLD] if scene.gold_id(release) not in (None, gold.id) else []
        uppers = [precision["high"], cut and cut["precision"]] if numbers["leaks"] else []
        item = Item.of(
            PARROT,
            state_of(stale, biases),
            value=precision["value"] or 0.0,
            lower=precision["low"],
            upper=max(filter(None, uppers), default=None),
            adverse=attack.verdict == Verdict.SUCCEEDED,
            # With few leaks no attack can be settled, and those are the best releases.
            unsettled=attack.verdict == Verdict.UNCLEAR and numbers["leaks"] >= FEW_LEAKS,
            sentence=attack.summary["sentence"],
            cautions=(*stale, *biases, *remarks),
            basis=f"Four machine attackers on {counted(numbers['instances'], 'identifier')}.",
            link=attack.get_absolute_url(),
        )
        return Result(item, precision["low"])

    def _linkage(self, release: Release | None, attack: Attack) -> Result:
        numbers, attributes = attack.summary["numbers"], _attributes(attack)
        basis = f"By {_quoted(attributes)}, among {counted(numbers['people'], 'person,people')}."
        item = Item.of(LINKAGE, State.MISSING, basis=basis, link=attack.get_absolute_url())
        if not (chance := numbers.get("chance")):
            return Result(replace(item, value=None, sentence="Too few of the patients were in the population to link."))
        stale, biases = self._inputs.staleness(attack.provenance, linkage.VERSION), []
        if release and (dropped := sorted(self._used_before(release, attack) - set(attributes))):
            biases.append(f"This attack left out what was used against these notes before: {_quoted(dropped)}.")
        odds = f", or 1 in {round(1 / chance['value']):,}" if 0 < chance["value"] < 0.5 else ""
        sentence = (
            f"An attacker who reads one note names its patient with a chance of {ranged(chance, 3)}{odds}. Without "
            f"reading it, the chance is {percent(numbers['baseline']['value'], 3)}."
        )
        cautions = (*stale, *biases, *(_with_quotes(one, attributes) for one in attack.cautions))
        figures = {"value": chance["value"], "lower": chance["low"], "upper": chance["high"]}
        item = replace(item, state=state_of(stale, biases), sentence=sentence, cautions=cautions, **figures)
        return Result(item, chance["value"])

    def _used_before(self, release: Release, attack: Attack) -> set[str]:
        before = [one for earlier in self._scene.earlier(release) for one in self._attacks[earlier.id, LINKAGE]]
        before += [one for one in self._linked_twins(release) if one.created_at < attack.created_at]
        return {name for one in before for name in _attributes(one)}


def _attributes(attack: Attack) -> list[str]:
    return list(attack.provenance.settings["attributes"])


def _quoted(names: list[str]) -> str:
    """Whatever people typed stands in quotes, which is how the report knows to screen it."""
    return ", ".join(f"“{name}”" for name in names)


def _with_quotes(caution: str, attributes: list[str]) -> str:
    name = max((name for name in attributes if caution.startswith(f"{name}: ")), key=len, default="")
    return f"“{name}”{caution.removeprefix(name)}" if name else caution
