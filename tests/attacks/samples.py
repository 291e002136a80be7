"""Model-written notes about invented people, with leaks in one odd place and attributes that the text gives away."""

import random
from dataclasses import replace

from apps.corpora.models import Entry, Layer
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer
from apps.releases.models import Release
from apps.releases.services import start_release
from tests.factories import finished, note, ward_notes

AREAS = {"coast": "fishing", "hills": "climbing", "city": "commuting", "=plain<b>": "ploughing"}
# Each in a wording of its own, so that no half of the release teaches the parrot the other's.
ODD = {
    3: "Lent by [zorblat](PATIENT) today.",
    8: "Ask [quenmore](PATIENT) first.",
    21: "=Per [vexley](PATIENT) <b>again.",
}


def gold_notes(count=40):
    """The area shows in a word of the text, and the insurer nowhere."""
    draw, notes = random.Random(0), []
    for number, plain in enumerate(ward_notes(count)):
        area = list(AREAS)[number % 4]
        rest = note("", f" Worse after {AREAS[area]}. {ODD.get(number, '')}")
        moved = [
            replace(span, start=span.start + len(plain.text), end=span.end + len(plain.text)) for span in rest.spans
        ]
        meta = {"area": area, "insurer": draw.choice("AB"), "icd": f"M10.{number % 4}; R{draw.randrange(9)}"}
        notes.append(replace(plain, text=plain.text + rest.text, spans=(*plain.spans, *moved), meta=meta))
    return notes


def as_tagged(gold):
    """As a tagger would leave them that misses the odd names."""
    return [replace(one, spans=one.spans[:4]) for one in gold]


def leaky_release(team, gold=None, **settings):
    gold = gold or gold_notes()
    corpus = team.corpus(gold)
    layer = corpus.layers.create(name="Tagged", origin=Layer.Origin.TAGGER, created_by=team.manager)
    pairs = zip(corpus.notes.order_by("id"), as_tagged(gold), strict=True)
    Entry.objects.bulk_create(new_entry(None, layer, row, one.spans) for row, one in pairs)
    summarise_layer(layer, None)
    layer.save()
    finished(start_release(actor=team.manager, source=corpus, layer=layer, **settings))
    return Release.objects.get(source=corpus)
