"""What comparisons with the real notes, canaries and audits found about synthetic notes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from apps.comparison import canaries
from apps.comparison.evidence import Finding, Measures
from apps.oversight.core.dossier import MEASURES, Item, Link, Part, State
from apps.oversight.core.weighing import Result, state_of, weigh
from apps.oversight.evidence.scene import from_elsewhere, with_action
from apps.synthesis.models import Generator

_OTHER_NOTES = "They were compared with other real notes than those that their generator learnt from."
_OTHER_TRAINING = "This was a generator of the same kind, trained on other notes."
_NOT_SOUGHT = "These notes have not been searched for the patients' real names and numbers."
_BASES = {"membership": "The attacker saw only the notes.", "likelihood": "The attacker held the generator itself."}
# Bland text is near to every note, and copies none.
_ONLY_A_HINT = "nearest_distance"


@dataclass(frozen=True, slots=True)
class _Source:
    """The figure of each group that can stand for a measure, and those that are shown beside it."""

    figures: dict[str, str]
    beside: dict[str, tuple[str, ...]]
    never: str


_SOURCES = {
    "copying": _Source(
        {"copying": "copied"},
        {"copying": ("verbatim",), "identifiers": ("direct_identifiers", "identifiers_with_diagnosis")},
        "These notes have not been searched for passages of the real ones.",
    ),
    "membership": _Source(
        {"membership": "membership_auc", "likelihood": "likelihood_auc"},
        {},
        "Nobody has tried to tell whose notes the generator learnt from.",
    ),
    "utility": _Source(
        {"documents": "tstr"},
        {"mauve": ("mauve",), "adversary": ("ac1",)},
        "No classifier has been trained on these notes and tested on real ones. That needs a label.",
    ),
}


def compared(measures: Measures) -> Iterator[Item]:
    for key, source in _SOURCES.items():
        results = [_result(key, one, name) for group, name in source.figures.items() for one in measures.of(group)]
        if measures.running & set(source.figures):
            results.append(Result(Item.of(key, State.RUNNING, sentence="It is being measured now.")))
        item = weigh([*results, Result(Item.of(key, State.MISSING, sentence=source.never))])
        item = replace(item, parts=tuple(_parts(measures, source, MEASURES[key].higher_is_better)))
        if key == "copying":
            item = _with_identifiers(item, measures)
        yield with_action(item, Link("Compare with the real notes", measures.link))


def _result(key: str, finding: Finding, name: str) -> Result:
    figure, basis = finding.result.figure(name), _BASES.get(finding.group, "")
    if figure is None or figure.value is None:
        # The reason may quote a label's value, so it stays on the comparison's page.
        sentence = "The comparison gave no figure, and its page says why."
        return Result(Item.of(key, State.MISSING, sentence=sentence, link=finding.link))
    lower, upper = figure.interval or (None, None)
    flagged = [one for one in finding.result.figures if one.flagged]
    biases = _overwritten(finding)
    item = Item.of(
        key,
        state_of(finding.staleness, biases),
        value=figure.value,
        lower=lower,
        upper=upper,
        adverse=any(one.name != _ONLY_A_HINT for one in flagged),
        sentence=figure.sentence,
        cautions=(*finding.staleness, *biases, *(one.sentence for one in flagged if one is not figure)),
        basis=basis,
        link=finding.link,
    )
    result = Result(item, None if MEASURES[key].higher_is_better else lower)
    return result if finding.of_own_notes or item.adverse else from_elsewhere(result, _OTHER_NOTES)


def _overwritten(finding: Finding) -> list[str]:
    return [f"Before it was measured again, this was flagged: {title.lower()}." for title in finding.earlier_flags]


def _parts(measures: Measures, source: _Source, higher_is_better: bool) -> Iterator[Part]:
    """Each figure at its worst among the comparisons that still hold."""
    for group, names in source.beside.items():
        findings = [one for one in measures.of(group) if one.of_own_notes and not one.staleness]
        for name in names:
            figures = [own for one in findings if (own := one.result.figure(name)) and own.value is not None]
            if figures:
                pick = min if higher_is_better and figures[0].better == "higher" else max
                worst = pick(figures, key=lambda figure: figure.value or 0)
                yield Part(worst.title, worst.value, worst.interval and worst.interval[1])


def _with_identifiers(item: Item, measures: Measures) -> Item:
    """A patient's name or number in a synthetic note is copied too, however short."""
    found = [(one, figure) for one in measures.of("identifiers") for figure in one.result.figures if figure.flagged]
    if earlier := tuple(caution for one in measures.of("identifiers") for caution in _overwritten(one)):
        state = State.BIASED if item.state == State.MEASURED else item.state
        item = replace(item, state=state, cautions=earlier + item.cautions)
    sought = any(figure.value is not None for one in measures.of("identifiers") for figure in one.result.figures)
    if not found:
        return item if sought or item.value is None else replace(item, cautions=(*item.cautions, _NOT_SOUGHT))
    others = tuple(Link(figure.sentence, one.link) for one, figure in found)
    cautions = tuple(dict.fromkeys(figure.sentence for _, figure in found))
    return replace(item, adverse=True, cautions=cautions + item.cautions, others=others + item.others)


def planted(evidence: canaries.Evidence, generator: Generator) -> list[Item]:
    canary = _planted("canaries", evidence.canaries, "No secret has been planted to see whether it comes back.")
    audit = _planted("audit", evidence.audit, "The guarantee has not been tested by an audit.")
    if not generator.plan.is_private and evidence.audit is None:
        audit = Item.of("audit", State.NOT_APPLICABLE, sentence="The generator states no guarantee to audit.")
    else:
        audit = with_action(audit, Link("Audit the guarantee", evidence.audit_link))
    return [with_action(canary, Link("Plant canaries", evidence.canaries_link)), audit]


def _planted(key: str, finding: canaries.Finding | None, never: str) -> Item:
    if finding is None:
        return Item.of(key, State.MISSING, sentence=never)
    said = {"sentence": finding.sentence, "cautions": tuple(finding.cautions), "link": finding.link}
    item = Item.of(key, State(finding.state), value=finding.value, upper=finding.upper, adverse=finding.flagged, **said)
    if finding.on_this_data or item.state == State.RUNNING:
        return item
    # An engine that breaks its guarantee on any notes has none.
    return replace(from_elsewhere(Result(item), _OTHER_TRAINING).item, adverse=finding.flagged and key == "audit")
