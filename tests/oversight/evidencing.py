"""Releases whose leaks are known, and results on them that are stored directly. The notes are model-written."""

from dataclasses import asdict, replace

from apps.attacks import verdicts
from apps.attacks.core.parrot.scoring import Call, score
from apps.attacks.models import Attack
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Layer, Provenance
from apps.corpora.summaries import summarise_layer
from apps.releases.models import Fix
from apps.releases.services import start_release
from apps.releases.services.starting import start_measuring, start_version
from apps.taggers.known import known_people
from tests.factories import finished, ward_notes
from tests.releases.making import add_layer, made


def missing_names(notes, leaks):
    """The first `leaks` notes lose their first span, which is the patient's name."""
    return [replace(one, spans=one.spans[1:]) if at < leaks else one for at, one in enumerate(notes)]


def release_with(team, leaks=2, notes=None, gold=True, **options):
    """Of ten patients with four identifiers each, unless `notes` are given. `gold` may be a list of some of them."""
    notes = notes or ward_notes(10)
    corpus = team.corpus([replace(one, spans=None) for one in notes])
    layer = add_layer(team, corpus, missing_names(notes, leaks), Layer.Origin.TAGGER)
    if gold:
        add_layer(team, corpus, notes if gold is True else gold)
    return made(start_release(actor=team.manager, source=corpus, layer=layer, **options))


def gold_of(release):
    return release.source.layers.filter(origin=Layer.Origin.GOLD).last()


def drop_first_span(layer, note_id):
    entry = layer.entries.get(note__external_id=note_id)
    entry.data = entry.data[1:]
    entry.save()
    summarise_layer(layer, None)
    layer.save()


def count_again(team, release):
    finished(start_measuring(actor=team.manager, release=release))


def _attack(release, method, summary, cautions, inputs, settings):
    provenance = Provenance.record(None, method, 1, inputs=[release.corpus, *inputs], settings=settings)
    rest = {"project": release.project, "created_by": release.created_by, "figures": {}, "cautions": list(cautions)}
    return Attack.objects.create(release=release, method=method, summary=asdict(summary), provenance=provenance, **rest)


def parrot(release, exposed, wrong, cautions=()):
    """Among 1,000 identifiers with 40 leaks, each of another patient."""
    calls = [Call(str(at), Kind.DATE, at < 40, at < exposed or 40 <= at < 40 + wrong) for at in range(1000)]
    figures = {"strongest": "parrot", "attackers": {"parrot": asdict(score(calls))}, "best_cut": None}
    return _attack(release, "parrot", verdicts.parrot_summary(figures), cautions, [gold_of(release)], {})


def linkage(release, chance, attributes=("sex", "area"), cautions=()):
    def rate(value):
        return {"value": value, "low": value / 2, "high": value * 1.5}

    figures = {
        "attributes": [{"name": name, "by_source": {"release": {"auc": rate(0.6)}}} for name in attributes],
        "population": {"people": 5000},
        "uniqueness": None,
        "linkage": {"chance": rate(chance), "baseline": rate(0.0002), "p": 0.01},
    }
    settings = {"attributes": list(attributes), **known_people(release.project)}
    return _attack(release, "linkage", verdicts.linkage_summary(figures), cautions, [release.source], settings)


def mark_miss(team, release, text):
    return Fix.objects.create(release=release, type="miss", text=text, label="PATIENT", created_by=team.manager)


def fixed(team, release, text):
    """The next version, in which `text` is replaced too."""
    mark_miss(team, release, text)
    return made(start_version(actor=team.manager, release=release))
