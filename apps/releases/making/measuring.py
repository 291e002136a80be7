"""A release's leaks, where its originals have gold."""

from django.db.models import Exists, OuterRef

from apps.base.models import in_batches
from apps.corpora.core.notes import Span
from apps.corpora.models import Entry, Layer
from apps.corpora.reading import spans_in
from apps.jobs.run import Run
from apps.releases.core.gold import LeakCount
from apps.releases.models import AnswerKey, Finding, Fix, Measurement, Release
from apps.releases.models.review import LEAK, doubt_of
from apps.taggers.tagging import patients_seen_in_training


def gold_for(release: Release) -> Layer | None:
    """The settled gold, or else imported spans. A layer says nothing about a release that was made from it."""
    layers = release.source.layers.filter(origin__in=[Layer.Origin.GOLD, Layer.Origin.IMPORTED])
    layers = layers.filter(Exists(Entry.objects.filter(layer=OuterRef("pk"), note__in=release.originals())))
    others = [layer for layer in layers if layer.id != release.layer_id]
    return max(others, key=lambda layer: (layer.origin == Layer.Origin.GOLD, layer.created_at), default=None)


def measurement_of(release: Release) -> Measurement | None:
    return Measurement.objects.filter(corpus=release.corpus_id).select_related("gold").first()


def measure(run: Run, release: Release, gold: Layer) -> Measurement:
    """Store the leaks as drafts of the job."""
    labelled = release.originals().filter(id__in=gold.entries.values("note"))
    with run.write():
        measurement = Measurement.objects.create(
            job=run.job,
            corpus_id=release.corpus_id,
            gold=gold,
            gold_fingerprint=gold.fingerprint,
            figures={},
            seen_patients=0,
            unnamed_patients=0,
        )
    count, done = LeakCount(release.scheme, release.rules, run.project.language), 0
    for keys in in_batches(release.answer_keys().filter(note__source__in=gold.entries.values("note"))):
        run.progress("Counting leaks against gold", done, gold.note_count)
        spans, done = spans_in(gold, [key.original for key in keys]), done + len(keys)
        found, reordered = [], []
        for key in [key for key in keys if key.original.id in spans]:
            leaks = count.add(key.original.patient_id, key.original.text, spans[key.original.id], key.replacements)
            own = [_finding(measurement, key, span) for span in leaks]
            found += own
            if (doubt := doubt_of(own, key.doubt)) != key.doubt:
                key.doubt = doubt
                reordered.append(key)
        with run.write():
            Finding.objects.bulk_create(found)
            AnswerKey.objects.bulk_update(reordered, ["doubt"])
    measurement.figures = count.figures()
    measurement.seen_patients = patients_seen_in_training(release.tagger, labelled)
    measurement.unnamed_patients = labelled.filter(patient_ref=None).count()
    with run.write():
        measurement.save()
    return measurement


def _finding(measurement: Measurement, key: AnswerKey, leak: Span) -> Finding:
    place = {"corpus_id": measurement.corpus_id, "note": key.note, "start": leak.start, "end": leak.end}
    return Finding(measurement=measurement, group=Finding.Group.LEAKS, reason=LEAK, label=leak.label, **place)


def cautions(release: Release, measurement: Measurement) -> list[str]:
    """Every reason not to take the figures at face value."""
    figures, gold, notes = measurement.figures, measurement.gold, release.corpus.note_count
    earlier = release.in_series().filter(delivery=release.delivery, version__lt=release.version)
    is_fixed = Fix.objects.filter(release__in=earlier).exists()
    found = {
        f"The tagger was trained on {measurement.seen_patients:,} of these {figures['patients']:,} patients, or on "
        "copies of their notes. These figures flatter it, and say little about other notes.": measurement.seen_patients,
        f"The gold covers {figures['notes']:,} of the release's {notes:,} notes. The figures are for those alone, and "
        "a patient's other notes may leak too.": figures["notes"] < notes,
        "This version has fixes, made with the gold's leaks in view. The figures hold for the notes that have gold, "
        "and flatter any others.": is_fixed,
        f"{measurement.unnamed_patients:,} of the notes name no patient, so each counts as one. If some are about one "
        "person, the bound is too low.": measurement.unnamed_patients,
        "The gold has changed since.": gold.fingerprint != measurement.gold_fingerprint,
    }
    return [sentence for sentence, holds in found.items() if holds] + [f"Biased gold. {bias}" for bias in gold.biases]
