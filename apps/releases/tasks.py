from collections import Counter
from collections.abc import Iterator

from apps.audit.actions import Action
from apps.base.templatetags.figures import counted
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Corpus, Layer, Provenance
from apps.corpora.reading import by_patient, notes_seen_by, spans_in
from apps.corpora.schemes import scheme_of
from apps.corpora.storing import store_notes
from apps.corpora.summaries import summarise_corpus
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.releases import services
from apps.releases.core.release import release_patient
from apps.releases.models import RELEASE_VERSION, AnswerKey, Release
from apps.surrogates.core.policies import Policy
from apps.taggers.models import Tagger
from apps.taggers.tagging import TaggedPatient, load_tagger, tag_notes

RELEASED = Action("release.make", "Made a release")


@job_kind(services.RELEASE)
def make_release(run: Run) -> None:
    given = run.arguments
    release = Release(
        job=run.job,
        project=run.project,
        source=Corpus.objects.get(id=given["source"]),
        tagger=Tagger.objects.get(id=given["tagger"]) if given["tagger"] else None,
        layer=Layer.objects.get(id=given["layer"]) if given["layer"] else None,
        max_leak_rate=given["max_leak_rate"],
        policy=given["policy"],
        keep_meta=given["keep_meta"],
        created_by=run.actor,
    )
    with run.write():
        release.corpus = run.project.corpora.create(
            job=run.job, name=given["name"], origin=Corpus.Origin.RELEASED, created_by=run.actor
        )
    run.progress("Preparing")
    scheme, notices = scheme_of(run.project), []
    made = {name: given[name] for name in ("policy", "max_leak_rate", "keep_meta")}
    if release.layer:
        batches = _annotated(run, release.layer)
    else:
        engine = load_tagger(run.project, release.tagger)
        batches = tag_notes(
            engine, release.source.notes.all(), progress=run.progress, max_leak_rate=release.max_leak_rate
        )
        scheme = Scheme(scheme.name, {**engine.scheme.kinds, **scheme.kinds})
        made |= {"engine": engine.engine, "engine_version": engine.version}
        notices += engine.notices
    _replace(run, release, batches, scheme)

    corpus = release.corpus
    summarise_corpus(corpus, run.job)
    release.notes_left_out = max(release.source.note_count - corpus.note_count, 0)
    if release.notes_left_out:
        notices.append(f"{counted(release.notes_left_out, 'note')} that the layer never saw stayed out of the release.")
    summary = f"Replaced {counted(release.replaced, 'identifier')} in {counted(corpus.note_count, 'note')}."
    ids = {"release": str(release.id), "corpus": str(corpus.id)}
    with run.finish(summary=summary, link=release.get_absolute_url(), notices=notices, **ids):
        inputs = [row for row in (release.source, release.tagger, release.layer) if row]
        release.provenance = Provenance.record(run.job, "release", RELEASE_VERSION, inputs=inputs, settings=made)
        corpus.save()
        release.save()
        RELEASED.record(actor=run.actor, project=run.project, target=release, fingerprint=corpus.fingerprint)


def _annotated(run: Run, layer: Layer) -> Iterator[list[TaggedPatient]]:
    done = 0
    for patients in by_patient(notes_seen_by(layer)):
        run.progress("Replacing identifiers", done, layer.note_count)
        spans = spans_in(layer, [row for rows in patients for row in rows])
        yield [TaggedPatient(rows, [row.as_core(spans[row.id]) for row in rows]) for rows in patients]
        done += len(spans)


def _replace(run: Run, release: Release, batches: Iterator[list[TaggedPatient]], scheme: Scheme) -> None:
    key, policy = services.release_key(run.project), Policy.from_dict(release.policy)
    counts: Counter[tuple[str, bool]] = Counter()
    for batch in batches:
        sources = [row for patient in batch for row in patient.rows]
        released = [
            note
            for patient in batch
            for note in release_patient(
                patient.notes,
                key=key,
                scheme=scheme,
                language=run.project.language,
                policy=policy,
                keep_meta=release.keep_meta,
            )
        ]
        counts.update((change.kind.value, change.kept) for one in released for change in one.replacements)
        with run.write():
            rows = store_notes(run.job, release.corpus, [one.note for one in released], sources=sources)
            AnswerKey.objects.bulk_create(
                AnswerKey(note=row, data=[change.as_dict() for change in one.replacements])
                for row, one in zip(rows, released, strict=True)
            )
    release.key_fingerprint = key.fingerprint
    release.counts = {kind: {"replaced": counts[kind, False], "kept": counts[kind, True]} for kind, _ in counts}
