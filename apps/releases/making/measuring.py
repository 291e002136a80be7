"""A release's leaks, where its originals have gold."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from apps.base.templatetags.figures import counted
from apps.corpora.consent import willing
from apps.corpora.core.notes import Span
from apps.corpora.lineage import saw_a_source_of
from apps.corpora.models import Layer
from apps.corpora.reading import in_patient_order, spans_in
from apps.jobs.run import Run
from apps.releases.core.gold import COUNT_VERSION, LeakCount
from apps.releases.models import AnswerKey, Finding, Fix, Measurement, Release
from apps.releases.models.review import LEAK, doubt_of
from apps.taggers.models import Tagger, Tagging
from apps.taggers.tagging import patients_seen_in_training


def gold_for(release: Release) -> Layer | None:
    """The settled gold, or else imported spans. A layer says nothing about a release that was made from it."""
    layers = release.source.layers.filter(origin__in=[Layer.Origin.GOLD, Layer.Origin.IMPORTED])
    layers = layers.filter(saw_a_source_of(release.corpus_id))
    others = [layer for layer in layers if layer.id != release.layer_id]
    return max(others, key=lambda layer: (layer.origin == Layer.Origin.GOLD, layer.created_at), default=None)


def taggers_behind(releases: Sequence[Release]) -> dict[UUID, Tagger]:
    """By release, the trained tagger that found its spans: its own, or the one that made its layer."""
    taggings = Tagging.objects.filter(layer__in=[one.layer_id for one in releases if one.layer_id])
    of_layer = {
        layer: UUID(source["id"])
        for layer, inputs in taggings.values_list("layer", "provenance__inputs")
        for source in inputs
        if source["model"] == Tagger._meta.label
    }
    ids = {one.id: of_layer.get(one.layer_id) if one.layer_id else one.tagger_id for one in releases}
    taggers = Tagger.objects.defer("curve").in_bulk([one for one in ids.values() if one])
    return {release: taggers[one] for release, one in ids.items() if one in taggers}


def measurement_of(release: Release) -> Measurement | None:
    return Measurement.objects.filter(corpus=release.corpus_id).select_related("gold").first()


def measure(run: Run, release: Release, gold: Layer) -> Measurement:
    """Store the leaks as drafts of the job."""
    labelled = willing(release.originals()).filter(id__in=gold.entries.values("note"))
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
    with_gold = willing(release.answer_keys(), "note").filter(note__source__in=gold.entries.values("note"))
    against_other_gold = Measurement.objects.filter(gold__corpus=gold.corpus_id).exclude(
        gold_fingerprint=gold.fingerprint
    )
    earlier = list(against_other_gold.values_list("id", flat=True))
    for keys in in_patient_order(with_gold, "note__patient"):
        run.progress("Counting leaks against gold", done, gold.note_count)
        spans, done = spans_in(gold, [key.original for key in keys]), done + len(keys)
        _recall(count, earlier, keys)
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
    measurement.seen_patients = patients_seen_in_training(taggers_behind([release]).get(release.id), labelled)
    measurement.unnamed_patients = labelled.filter(patient_ref=None).count()
    with run.write():
        measurement.save()
    return measurement


def _recall(count: LeakCount, measurements: list[UUID], keys: Sequence[AnswerKey]) -> None:
    """From any release of these notes, so that no other cohort, policy or tagger sheds a leak that was edited out."""
    by_original = {key.original.id: key for key in keys}
    findings = Finding.objects.filter(measurement__in=measurements, note__source__in=by_original)
    leaked: defaultdict[tuple[UUID, int], list[Span]] = defaultdict(list)
    rows = findings.values_list("measurement", "note__source", "start", "end", "label")
    for measurement, original, start, end, label in rows:
        leaked[measurement, original].append(Span(start, end, label))
    for (measurement, original), spans in leaked.items():
        key = by_original[original]
        count.recall(measurement, key.original.text, spans, key.replacements)


def _finding(measurement: Measurement, key: AnswerKey, leak: Span) -> Finding:
    place = {"corpus_id": measurement.corpus_id, "note": key.note, "start": leak.start, "end": leak.end}
    return Finding(measurement=measurement, group=Finding.Group.LEAKS, reason=LEAK, label=leak.label, **place)


def cautions(release: Release, measurement: Measurement) -> list[str]:
    """Every reason not to take the figures at face value."""
    earlier = release.in_series().filter(delivery=release.delivery, version__lt=release.version)
    is_fixed = Fix.objects.filter(release__in=earlier).exists()
    return [*staleness(measurement), *biases(release, measurement, is_fixed=is_fixed)]


def staleness(measurement: Measurement) -> list[str]:
    found = {
        "The gold has changed since.": measurement.gold.fingerprint != measurement.gold_fingerprint,
        "These leaks were counted by an older method, which could take a real name that stayed in the text for "
        "replaced. There may be more.": measurement.figures.get("version") != COUNT_VERSION,
    }
    return [sentence for sentence, holds in found.items() if holds]


def biases(release: Release, measurement: Measurement, *, is_fixed: bool) -> list[str]:
    figures, notes = measurement.figures, release.corpus.note_count
    earlier = figures.get("earlier_leaks", 0)
    found = {
        f"The tagger was trained on {measurement.seen_patients:,} of these {figures['patients']:,} patients, or on "
        "copies of their notes. These figures flatter it, and say little about other notes.": measurement.seen_patients,
        f"The gold covers {figures['notes']:,} of the release's {notes:,} notes. The figures are for those alone, and "
        "a patient's other notes may leak too.": figures["notes"] < notes,
        "This version has fixes, made with the gold's leaks in view. The figures hold for the notes that have gold, "
        "and flatter any others.": is_fixed,
        f"{measurement.unnamed_patients:,} of the notes name no patient, so each counts as one. If some are about one "
        "person, the bound is too low.": measurement.unnamed_patients,
        f"An earlier count found {counted(earlier, 'leak')} that this release still has, and this one finds "
        f"{figures['leaks']:,}. The gold was changed with those leaks in view.": earlier > figures["leaks"],
    }
    return [sentence for sentence, holds in found.items() if holds] + gold_biases(release, measurement.gold)


def gold_biases(release: Release, gold: Layer) -> list[str]:
    """Each frozen version of the gold is a layer of its own, and a later one holds the earlier one's spans."""
    layer, is_own = release.layer, False
    if layer and layer.origin != Layer.Origin.TAGGER:
        is_own = layer.fingerprint == gold.fingerprint or layer.origin == gold.origin == Layer.Origin.GOLD
    own = ["The release was made from these same spans, so they cannot show what it missed."] if is_own else []
    return [f"Biased gold. {bias}" for bias in (*own, *gold.biases)]
