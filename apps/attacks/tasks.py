import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from apps.attacks import reading, services, verdicts
from apps.attacks.core.linkage import attack as linkage
from apps.attacks.core.linkage.cases import own_people
from apps.attacks.core.linkage.population import Population, read_people
from apps.attacks.core.parrot import attack as parrot
from apps.attacks.core.parrot.parroting import Parrot
from apps.attacks.models import Accusation, Attack, PatientAtRisk
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.corpora.models import Layer, Provenance
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.releases.making.measuring import gold_for, taggers_behind
from apps.releases.models import Release
from apps.taggers.confined import located
from apps.taggers.known import known_people
from apps.taggers.tagging import patients_seen_in_training

ATTACKED = Action("attack.run", "Ran a machine attack on a release")

# For each attacker. The leaks come first.
ACCUSATIONS_KEPT = 2000


@job_kind(services.PARROT, training=True, attempts=2)
def run_parrot(run: Run) -> None:
    release, given = run.project.releases.get(id=run.arguments["release"]), run.arguments["given"]
    if (gold := gold_for(release)) is None:
        raise ClinSynthError(services.why_no_parrot(release))
    targets = reading.targets_of(release, gold, run.progress)
    attacker = Parrot(given["engine"], located(given["engine"], given["settings"]), given["seed"])
    outcome = parrot.attack(
        targets, attacker, language=run.project.language, scheme=release.scheme, progress=run.progress
    )
    figures = outcome.figures()
    cautions = [*verdicts.parrot_cautions(figures), *_gold_cautions(release, gold, len(targets))]
    summary = verdicts.parrot_summary(figures)
    attack = _store(run, release, Attack.Method.PARROT, summary, figures, cautions, [gold], given)
    for name in parrot.ATTACKERS:
        rows = [
            Accusation(job=run.job, attack=attack, attacker=name, note_id=int(one.note.id), **_place(one))
            for one in outcome.accused_by(name)[:ACCUSATIONS_KEPT]
        ]
        with run.write():
            Accusation.objects.bulk_create(rows, batch_size=500)
    _publish(run, attack)


# A second attempt would begin by sweeping the uploaded population away.
@job_kind(
    services.LINKAGE, training=True, attempts=1, tidy=lambda job: services.population_of(job).unlink(missing_ok=True)
)
def run_linkage(run: Run) -> None:
    release, given = run.project.releases.get(id=run.arguments["release"]), run.arguments["given"]
    design, made = services.design_of(given), given | known_people(run.project)
    by_note = reading.cases_of(release, given["diagnoses"], run.progress)
    notes, cases = list(by_note), list(by_note.values())
    if given["population"]:
        path = services.population_of(run.job)
        with path.open("rb") as file:
            made["population_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
        people = read_people(path, design.attributes, name=given["population"], progress=run.progress)
    else:
        people = own_people(reading.table_of(run.project, run.progress), cases, design.attributes)
    outcome = linkage.attack(cases, Population.of(design.attributes, people), design, progress=run.progress)
    cautions = verdicts.linkage_cautions(outcome.figures)
    if len(cases) < willing(release.corpus.notes.all()).count():
        cautions.append(f"Only {len(cases):,} of the release's notes were attacked: those of a random set of patients.")
    summary = verdicts.linkage_summary(outcome.figures)
    attack = _store(run, release, Attack.Method.LINKAGE, summary, outcome.figures, cautions, [release.source], made)
    with run.write():
        PatientAtRisk.objects.bulk_create(
            PatientAtRisk(
                job=run.job, attack=attack, note_id=notes[one.case], group_size=one.group_size, alike=one.alike
            )
            for one in outcome.at_risk
        )
    _publish(run, attack)


def _place(one: parrot.Accusation) -> dict[str, Any]:
    return {name: getattr(one.instance, name) for name in ("start", "end", "kind", "is_leak")}


def _gold_cautions(release: Release, gold: Layer, attacked: int) -> list[str]:
    labelled = willing(release.originals()).filter(id__in=gold.entries.values("note"))
    unnamed = labelled.filter(patient_ref=None).count()
    found = parrot.cautions(attacked, release.corpus.note_count, unnamed, release.rules)
    if seen := patients_seen_in_training(taggers_behind([release]).get(release.id), labelled):
        found.append(
            f"The release's tagger was trained on {seen:,} of these patients, or on copies of their notes. It leaks "
            "less there than elsewhere, so these figures flatter the release."
        )
    return found + [f"Biased gold. {bias}" for bias in gold.biases]


def _store(
    run: Run,
    release: Release,
    method: Attack.Method,
    summary: verdicts.Summary,
    figures: Mapping[str, Any],
    cautions: list[str],
    inputs: Iterable[Any],
    settings: Mapping[str, Any],
) -> Attack:
    with run.write():
        made = Provenance.record(
            run.job, method.value, figures["version"], inputs=[release.corpus, *inputs], settings=settings
        )
        return Attack.objects.create(
            job=run.job,
            project=run.project,
            release=release,
            method=method,
            summary=asdict(summary),
            figures=figures,
            cautions=cautions,
            provenance=made,
            created_by=run.actor,
        )


def _publish(run: Run, attack: Attack) -> None:
    with run.finish(summary=attack.summary["sentence"], link=attack.get_absolute_url(), attack=str(attack.id)):
        details = {"method": str(attack.method), "release": attack.release_id, "verdict": attack.verdict.value}
        ATTACKED.record(actor=run.actor, project=run.project, target=attack, **details)
