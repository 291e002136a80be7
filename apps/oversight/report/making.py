"""The report's account of the data, of the method that made it, and of that method's settings.

Of a cohort it gives counts and the names of fields, never a patient list, a date or a value that notes were chosen by.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from apps.base.templatetags.figures import counted, percent
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.models import Corpus
from apps.oversight.core.report.document import Block, Bullets, Cell, Column, Facts, Heading, Table, Text
from apps.oversight.core.report.typed import party, typed, unmarked
from apps.oversight.report.matters import Matter, when
from apps.releases.core.cohort import Exclusion
from apps.releases.describing import id_sentences, policy_facts
from apps.releases.making.measuring import taggers_behind
from apps.releases.models import Release
from apps.surrogates.core.policies import PRESETS
from apps.synthesis.core.statement import describe
from apps.synthesis.models import Output
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.settings import Setting
from apps.taggers.rule_sets import site_rules_used

Row = tuple[str, str]


def data(matter: Matter) -> Iterator[Block]:
    corpus, project = matter.corpus, matter.project
    rows = [("Project", typed(project.name)), ("Language", LANGUAGES.get(project.language, project.language))]
    if corpus is None:
        gone = matter.case and matter.case.subject is None
        yield Facts((*rows, ("Subject", typed(matter.name))))
        yield Text("It has been deleted since, so no more is known of it." if gone else "It is not a corpus of notes.")
        return
    rows += [("Size", _size(corpus)), ("Made", f"{when(corpus.created_at)}, by {party(corpus.created_by.name)}")]
    if corpus.origin == Corpus.Origin.IMPORTED:
        rows.append(("Kind", "Original notes, with their identifiers"))
    rows += _of_release(matter.release) if matter.release else _of_output(matter.output) if matter.output else []
    yield Facts(tuple(rows))
    if matter.release:
        yield from _cohort(matter.release)


def _size(corpus: Corpus) -> str:
    notes = counted(corpus.note_count, "note")
    if corpus.is_synthetic:
        return f"{notes}, written by a generator"
    unnamed = corpus.notes_without_patient
    lone = f" ({unnamed:,} name no patient, and each counts as one)" if unnamed else ""
    return f"{notes} about {counted(corpus.patient_count, 'patient')}{lone}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(typed, names))


def _of_release(release: Release) -> list[Row]:
    cohort = release.criteria
    chosen = {
        f"by a list of {counted(len(cohort.patients or ()), 'patient')}": cohort.patients,
        f"by a window of dates in the field {typed(cohort.date_field)}": cohort.has_window,
        f"by the values of {_names(dict.fromkeys([*cohort.only, *cohort.without]))}": cohort.only or cohort.without,
    }
    return [
        ("Version", f"Version {release.version} of delivery {release.delivery}"),
        ("Source", typed(release.source.name)),
        ("Notes chosen", f"Chosen {'; '.join(how)}" if (how := [x for x in chosen if chosen[x]]) else "All"),
        ("Metadata released", _names(release.keep_meta) or "None"),
    ]


def _cohort(release: Release) -> Iterator[Block]:
    tally = release.selection
    if left_out := [(one.caption, tally["excluded"][one]) for one in Exclusion if one in tally["excluded"]]:
        counts = [("Notes in the source", tally["total"]), *((f"Left out: {why.lower()}", n) for why, n in left_out)]
        rows = tuple((Cell(name), Cell(f"{count:,}")) for name, count in (*counts, ("Released", tally["notes"])))
        yield Table((Column("Cohort", 4), Column("Notes", numeric=True)), rows)


def _of_output(output: Output) -> list[Row]:
    generator = output.generator
    learnt = f"{counted(generator.note_count, 'note')} about {counted(generator.charge.patient_count, 'patient')}"
    kind = "a de-identified release" if generator.source.origin == Corpus.Origin.RELEASED else "original notes"
    return [("Learnt from", f"{learnt} in {typed(generator.source.name)} ({kind})")]


def method(matter: Matter) -> Iterator[Block]:
    if release := matter.release:
        yield from _replacing(release)
    elif matter.output:
        yield from _generating(matter.output)


def _replacing(release: Release) -> Iterator[Block]:
    found_by = "taken from a layer of spans" if release.layer else "found by a tagger"
    fixed = " Later fixes by hand were applied to them." if release.version > 1 else ""
    yield Text(
        f"Identifiers were {found_by}, and treated by kind as the table shows.{fixed} A surrogate is a realistic "
        "stand-in, the same throughout a patient's notes unless the settings say otherwise. Any identifier that was "
        f"not found stays in the text as it was: that is a leak. {' '.join(id_sentences(release))}"
    )
    rows = tuple(
        (Cell(kind.caption), Cell(release.rules.actions[kind].capitalize()), *(Cell(f"{own[x]:,}") for x in _COUNTS))
        for kind in Kind
        if (own := release.counts.get(kind))
    )
    if rows:
        counts = (Column(title.capitalize(), numeric=True) for title in _COUNTS)
        yield Table((Column("Kind of identifier", 2), Column("Treatment", 2), *counts), rows)
        yield Text(
            "“Kept” counts what was left as it is, such as the home country, or a date that the shift does not move.",
            small=True,
        )


_COUNTS = ("replaced", "kept")


def _generating(output: Output) -> Iterator[Block]:
    generator, statement = output.generator, output.generator.statement
    yield Text(f"{generator.engine.title}. {generator.engine.summary}")
    if statement:
        yield Text(statement.headline)
    if statement and statement.is_private:
        yield Heading("What was noised")
        yield Bullets(tuple(describe(one) for one in statement.mechanisms))
        yield Heading("Outside the guarantee")
        # These name the label's field and the base model, as someone typed them.
        yield Bullets(tuple(map(typed, statement.outside)))


def settings(matter: Matter) -> list[Row]:
    return _release_settings(matter.release) if matter.release else _generator_settings(matter.output)


def _release_settings(release: Release) -> list[Row]:
    rules, made, tagger = release.rules, release.provenance.settings, taggers_behind([release]).get(release.id)
    rows = [("Spans from", f"The layer “{typed(release.layer.name)}”")] if release.layer else []
    if tagger:
        learnt = f"{counted(tagger.note_count, 'note')} of {counted(tagger.patient_count, 'patient')}"
        own = _described(ENGINES[tagger.engine].settings, tagger.settings)
        rows += [
            ("Tagger", f"{typed(tagger.name)}: {tagger.engine_title}"),
            ("Trained on", "Notes unknown to this project, at least in part" if tagger.trained_elsewhere else learnt),
            *([("Tagger's settings", "; ".join(f"{title}: {value}" for title, value in own))] if own else []),
        ]
    elif not release.layer:
        rows.append(("Tagger", "Built-in rules" + ", with the site's own" * bool(site_rules_used(release.provenance))))
    if not release.layer:
        known = {name: table["rows"] for name, table in made.get("known", {}).items()}
        rows += [
            ("Leak budget", "None" if release.max_leak_rate is None else percent(release.max_leak_rate, 2)),
            ("Known names", f"{known.get('patients', 0):,} rows of patients, {known.get('staff', 0):,} of staff"),
        ]
    is_preset = any(rules.title == preset.title for preset in PRESETS.values())
    rows.append(("Replacement policy", rules.title if is_preset else typed(rules.title)))
    return [*rows, *policy_facts(rules).items(), ("Surrogate scheme", str(release.key_scheme))]


def _generator_settings(output: Output | None) -> list[Row]:
    if output is None:
        return []
    generator, plan = output.generator, output.generator.plan
    label = f"{typed(plan.label_field)}, with {counted(len(plan.label_values), 'public value')}"
    return [
        ("Generator", f"{typed(generator.name)}: {generator.engine.title}"),
        ("Privacy", f"ε = {plan.epsilon:g}, δ = {plan.delta:g}, for each {plan.unit}" if plan.is_noised else "None"),
        ("Label", label if plan.label_field else "None"),
        *_described(generator.engine.settings, {**plan.settings, **output.sampling}),
        ("Identifier-like text", "Replaced by surrogates" if output.hips else "Left as it was written"),
    ]


def _described(known: Iterable[Setting], values: Mapping[str, Any]) -> list[Row]:
    def shown(setting: Setting) -> str:
        text = setting.as_text(values[setting.name])
        return typed(text) if setting.type in (str, list) and not setting.choices else text

    return [(one.title, shown(one)) for one in known if one.name in values and one.as_text(values[one.name])]


def made_differently(first: Corpus, second: Corpus) -> list[tuple[str, str, str]]:
    """Each fact or setting in which two corpora differ, for a page: nothing is withheld."""

    def facts(corpus: Corpus) -> dict[str, str]:
        matter = Matter(corpus.project, corpus)
        rows = [row for block in data(matter) if isinstance(block, Facts) for row in block.rows]
        rows += [("Identifiers replaced", f"{matter.release.replaced:,}")] if matter.release else []
        return {name: unmarked(value) for name, value in (*rows, *settings(matter))}

    one, other = facts(first), facts(second)
    return [(name, one.get(name, ""), other.get(name, "")) for name in one | other if one.get(name) != other.get(name)]
