"""Running the attacks on files, for `clinsynth attack`. Each gives its figures, its cautions and what `--show` asks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from apps.attacks.core.answer_keys import Joined, join
from apps.attacks.core.linkage import attack as linking
from apps.attacks.core.linkage.cases import case_of, own_people, patient_of
from apps.attacks.core.linkage.choices import ENCODER
from apps.attacks.core.linkage.design import Case, Design
from apps.attacks.core.linkage.learners import learner
from apps.attacks.core.linkage.population import Population, read_people
from apps.attacks.core.parrot import attack as parroting
from apps.attacks.core.parrot.instances import Instances, Target
from apps.attacks.core.parrot.parroting import Parrot
from apps.base.command import Command
from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN, DEFAULT_SCHEME
from apps.formats.arguments import read_input
from apps.formats.core.columns import find_column, listed
from apps.formats.core.people import PeopleOptions, read_patients
from apps.formats.core.reading import read_notes
from apps.ml.classifiers import DEFAULT_ENCODER
from apps.ml.pretrained import locate
from apps.surrogates.core.policies import load_policy
from apps.taggers.arguments import scheme_from

Options = Mapping[str, Any]
Result = tuple[dict[str, Any], list[str], dict[str, list[dict[str, Any]]]]

_CONTEXT = 40
_NO_GOLD = (
    "the parrot and the two cheap attackers cannot run: without gold, nothing says which of their accusations are "
    "right. Give the originals with their true spans as --gold, and the --answer-key; `attack linkage` needs no gold"
)


def parrot(options: Options, command: Command) -> Result:
    if not options["gold"] or not options["answer_key"]:
        raise ClinSynthError(_NO_GOLD)
    scheme, policy = scheme_from(options), load_policy(options["policy"])
    settings = dict(options["set"] or ()) | ({"base_model": options["base_model"]} if options["base_model"] else {})
    attacker = Parrot(options["engine"], settings, options["seed"])
    attacker.checked_settings()
    originals = list(read_input(options["gold"], options, command))
    joined = join(_release(options, command), originals, options["answer_key"], scheme)
    gold = [(one, one.original) for one in joined if one.original and one.original.spans is not None]
    if not any(original.spans for _, original in gold):
        raise InputError(f"has spans for none of the release's notes, so {_NO_GOLD}", options["gold"])
    language = options["language"] or _language(originals)
    instances = Instances(scheme, policy, language)
    targets = [
        Target(one.released.id, note.patient_key, one.released.text, instances.of(note.text, spans, one.replacements))
        for one, note in gold
        for spans in [note.spans or ()]
    ]
    outcome = parroting.attack(
        targets, attacker, language=language, scheme=scheme, progress=command.progress, workers=options["workers"]
    )
    cautions = parroting.cautions(len(gold), len(joined), sum(note.patient is None for _, note in gold), policy)
    accused = [_in_context(one) for one in outcome.accused_by(outcome.strongest)[: options["show"]]]
    return outcome.figures(), cautions, {"accused": accused} if options["show"] else {}


def linkage(options: Options, command: Command) -> Result:
    if options["base_model"] and options["classifier"] != ENCODER:
        raise ClinSynthError("--base-model is for --classifier encoder")
    base_model = locate(options["base_model"] or DEFAULT_ENCODER)
    learn = learner(options["classifier"], base_model, options["epochs"], options["seed"])
    table = list(read_patients(options["patients"], PeopleOptions(date_order="dmy"))) if options["patients"] else []
    records = {record.study_id: record for record in table if record.study_id} | {record.id: record for record in table}
    joined = _joined(options, command)

    def cases_with(diagnoses: str) -> list[Case]:
        return [
            case_of(one.released, one.original, record, record.id if record else patient, diagnoses)
            for one in joined
            for patient in [patient_of(one.original) if one.original else one.original_id]
            for record in [records.get(patient)]
        ]

    cases = cases_with("")
    if table and not any(case.patient in records for case in cases):
        advice = "a release has new ids, so give its --answer-key and its --originals"
        raise InputError(f"lists none of these notes' patients; {advice}", options["patients"])
    fields = list(dict.fromkeys(name for case in cases for name in case.values))
    attributes = tuple(_field(fields, name) for name in options["attributes"])
    design = Design(attributes, learn, options["classifier"] == ENCODER, options["sizes"], options["seed"])
    cases = cases_with(_field(fields, options["diagnoses"])) if options["diagnoses"] else cases
    if options["population"]:
        people = read_people(options["population"], attributes, progress=command.progress)
    else:
        people = own_people(table, cases, attributes)
    population = Population.of(attributes, people)
    outcome = linking.attack(cases, population, design, progress=command.progress, workers=options["workers"])
    # Telling words are words of the notes, which are printed only on request.
    words = [
        {"attribute": one["name"], "value": own["value"], "words": " ".join(word["word"] for word in own["words"])}
        for one in outcome.figures["attributes"]
        for own in one.pop("words")
    ]
    at_risk = [
        {"patient": cases[one.case].patient, "group_size": one.group_size, "alike": one.alike}
        for one in outcome.at_risk[: options["show"]]
    ]
    return outcome.figures, [], {"at_risk": at_risk, "words": words} if options["show"] else {}


def _release(options: Options, command: Command) -> Iterable[Note]:
    """The flags for reading describe the originals, if there are any. A release says for itself what it is."""
    if options.get("gold") or options.get("originals"):
        return read_notes(options["release"], progress=command.progress)
    return read_input(options["release"], options, command)


def _joined(options: Options, command: Command) -> list[Joined]:
    if not options["answer_key"]:
        if options["originals"]:
            raise ClinSynthError("--originals needs the --answer-key, which leads from each released note to its own")
        return [Joined(note, patient_of(note), None, ()) for note in _release(options, command)]
    originals = read_input(options["originals"], options, command) if options["originals"] else ()
    joined = join(_release(options, command), originals, options["answer_key"], DEFAULT_SCHEME)
    if options["originals"] and (lost := [one.original_id for one in joined if not one.original]):
        raise InputError(f"lacks {len(lost):,} of the release's originals, such as {lost[0]}", options["originals"])
    if not options["originals"] and any(one.released.patient for one in joined):
        raise ClinSynthError("the answer key names notes and not their patients, so give the --originals too")
    return joined


def _field(fields: Sequence[str], asked: str) -> str:
    if found := find_column(fields, asked):
        return found
    has = f"they have: {listed(fields)}" if fields else "they have none, so give --patients"
    raise ClinSynthError(f"neither the patient table nor the notes' metadata has a field {asked}; {has}")


def _language(notes: Sequence[Note]) -> str:
    spanish = BUILTIN["meddocan"].kinds.keys() - {"HOSPITAL"}
    return "es" if any(span.label in spanish for note in notes for span in note.spans or ()) else "en"


def _in_context(one: parroting.Accusation) -> dict[str, Any]:
    text, (start, end) = one.note.text, (one.instance.start, one.instance.end)
    context = f"{text[max(start - _CONTEXT, 0) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
    place = {"note": one.note.id, "start": start, "end": end}
    return place | {"kind": one.instance.kind.value, "is_leak": one.instance.is_leak, "context": context}
