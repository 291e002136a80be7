"""The report's results, and their limits."""

from collections.abc import Iterator

from apps.base.templatetags.figures import percent
from apps.oversight.core.dossier import RELEASED, SYNTHETIC, Dossier, Item, Part, State, Unit
from apps.oversight.core.policy import Verdict
from apps.oversight.core.report.document import Bar, Block, Bullets, Cell, Chart, Column, Heading, Table, Text, Tone
from apps.oversight.core.report.typed import quoting
from apps.oversight.evidence import wording

# A rare kind's bound is near 100%, and would squeeze all the others against the axis.
_FEWEST_DRAWN = 20

_METHODS = {
    "patients_with_leak": "A leak is an identifier with any letter or digit left in the text. The bound is Clopper and "
    "Pearson's, one-sided, weighted where a sample capped the notes read of each patient.",
    "leak_rate": "Leaks over identifiers, less those that the policy keeps on purpose. Leaks cluster in patients, so "
    "the bound is Fay and Feuer's, one-sided, allowing for one more patient as bad as the worst.",
    "readers": "People mark what they believe is real, first without and then with the number of leaks (Carrell et "
    "al., 2020). The figure is the best recall of one kind that anyone reached with a precision of at least 50%. "
    "A fifth or more counts as harm.",
    "parrot": "A tagger is trained on half of the release and accuses what it misses in the other half (Carrell et "
    "al., 2019), beside simpler attackers. The figure is the strongest one's precision, with its interval.",
    "linkage": "Classifiers infer a patient's attributes from a released note, and a population is filtered by them. "
    "The figure is the mean chance of picking the right person from those who are left.",
    "epsilon": "Differential privacy bounds how much adding or removing one patient, with all of their notes, can "
    "change the chance of any output: by a factor of e to the power ε, but for a probability δ.",
    "budget": "The ε and δ of runs on the same patients add up.",
    "canaries": "An invented patient with a secret is planted in the training notes, and the generator's output is "
    "searched for that secret.",
    "audit": "Canaries are included by the toss of a coin and then guessed (Steinke et al., 2023). That gives a lower "
    "bound on ε: it can refute the guarantee, and never prove it.",
    "copying": "Every synthetic note is set against every training note, beside held-out notes as a baseline.",
    "membership": "An attacker scores patients by how likely they are to have been in training. An AUC of 0.5 is "
    "guessing, and 1 is certainty.",
    "utility": "A classifier is trained on the synthetic notes and tested on held-out real ones.",
}
_LIMITS = {
    RELEASED: (
        "Leaks are counted against people's annotations. An identifier that they missed too is not counted.",
        "Only the text was measured. Released metadata, and any tables that go with the notes, were not.",
        "Text with no identifier can still say who it is about, by a rare illness or event. Someone who knows the "
        "patient may recognise them, and nothing here measures that.",
        "Whoever holds two releases of one note, under different keys, policies or versions, can tell surrogates from "
        "leaks. One leaked full date gives away all of that patient's shifted dates.",
    ),
    SYNTHETIC: (
        "A guarantee is for one patient at a time. It does not cover what many patients' notes share, or what one "
        "note says of another patient.",
        "The comparisons were made with the real notes, outside any guarantee. Treat this report as confidential.",
        "Finding no copy or canary shows only that these tests found none.",
    ),
}
_FOR_ALL = (
    "Every attack gives a lower bound on the risk. Another attacker, with other data or better methods, may do better.",
    "The recipient's security, motives and other holdings were not assessed.",
)


def tone_of(item: Item) -> Tone:
    return "bad" if item.adverse else "warning" if wording.is_doubtful(item) else "plain"


def results(dossier: Dossier, verdict: Verdict | None) -> Iterator[Block]:
    yield Text(
        "Bounds and intervals hold with 95% confidence, unless a result says otherwise. Only a result marked "
        "“Measured” can meet the policy; any other may flatter the data. In a chart the dot is the figure, hollow "
        "where it cannot be relied on, the line reaches to its bounds, and a red bar is the policy's limit.",
        small=True,
    )
    for item in dossier:
        rule = verdict.tier.rules.get(item.key) if verdict else None
        yield from _result(item, rule.limit if rule else None)


def _result(item: Item, limit: float | None) -> Iterator[Block]:
    yield Heading(item.title, wording.state_of(item), tone_of(item))
    yield Text(" ".join(quoting(one) for one in (item.sentence, item.basis) if one))
    if item.cautions:
        yield Bullets(tuple(map(quoting, item.cautions)))
    if item.value is not None and item.measure.unit == Unit.SHARE:
        yield _chart(item, item.value, limit)
    elif item.value is not None:
        yield Text(_METHODS[item.key], small=True)
    if item.parts:
        yield _parts(item)
    if item.others:
        yield Bullets(tuple(f"Also weighed: {quoting(one.label)}" for one in item.others))


def _chart(item: Item, value: float, limit: float | None) -> Chart:
    trusted, kinds = not wording.is_doubtful(item), item.parts if item.key == "leak_rate" else ()
    drawn = [
        Bar(x.title, x.value or 0, None, x.upper, None, trusted) for x in kinds if (x.trials or 0) >= _FEWEST_DRAWN
    ]
    whole = Bar("All kinds" if drawn else item.title, value, item.lower, item.upper, limit, trusted)
    rare = f" Kinds with fewer than {_FEWEST_DRAWN} identifiers are in the table only." * (len(drawn) < len(kinds))
    return Chart(_METHODS[item.key] + rare, (whole, *drawn))


def _parts(item: Item) -> Table:
    def shares(part: Part) -> tuple[Cell, Cell]:
        return Cell(percent(part.value, 2)), Cell("" if part.upper is None else percent(part.upper, 2))

    ends = Column("Share", numeric=True), Column("Upper bound", numeric=True)
    if item.parts[0].trials is None:
        return Table((Column("Measure", 4), *ends), tuple((Cell(one.title), *shares(one)) for one in item.parts))
    titles = ("Found", "Leaks") if item.key == "readers" else ("Leaks", "Identifiers")
    rows = tuple((Cell(x.title), Cell(f"{x.events:,}"), Cell(f"{x.trials:,}"), *shares(x)) for x in item.parts)
    return Table((Column("Kind", 2), *(Column(title, numeric=True) for title in titles), *ends), rows)


def limits(dossier: Dossier | None) -> Iterator[Block]:
    doubtful = [item for item in dossier or () if wording.is_doubtful(item)]
    if doubtful:
        yield Heading("What is not known")
        yield Bullets(tuple(f"{item.measure.question} {_WHY[item.state]}" for item in doubtful))
        yield Heading("What no measurement here covers")
    yield Bullets((*(_LIMITS[dossier.origin] if dossier else ()), *_FOR_ALL))


_WHY = {
    State.MISSING: "It was not measured.",
    State.RUNNING: "Its measurement had not ended.",
    State.STALE: "Its measurement was out of date.",
    State.BIASED: "Its measurement was biased.",
    State.OTHER_DATA: "It was measured only on other data.",
}
