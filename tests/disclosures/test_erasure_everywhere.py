"""The bytes of the database and its files, before and after."""

import pytest

from apps.annotation.models import Item, Question
from apps.audit.verification import verify
from apps.budget.balances import patients_by_cost
from apps.corpora.models import Entry, Note
from apps.disclosures.rights.erasing import holdings_after
from apps.releases.models import Fix
from apps.releases.services.starting import start_version
from apps.synthesis.models import Generator
from apps.taggers.models import Tagger
from apps.taggers.rule_sets import rule_set_of
from tests.disclosures import marked
from tests.disclosures.marked import MARKER, NUMBER, PATIENT, crawl, places_of, tables_with
from tests.disclosures.patients import erased
from tests.factories import client_for
from tests.releases.making import made

pytestmark = pytest.mark.django_db(transaction=True)


def of_others(world):
    notes = Note.objects.filter(patient__external_id__startswith="p")
    return [
        list(rows.order_by("pk").values())
        for rows in (notes, Entry.objects.filter(note__in=notes), Item.objects.filter(note__in=notes))
    ]


def hashes(project):
    return [
        set(Note.with_drafts.values_list("id", "digest")),
        set(project.corpora.values_list("id", "fingerprint", "layers__fingerprint")),
        set(project.disclosures.values_list("id", "approval__version_hash", "copies__sha256", "transfers__sha256")),
    ]


def test_after_an_erasure_the_marker_is_nowhere_but_in_the_listed_models(team, tmp_path):
    world = marked.build(team, tmp_path, marked.compare_in_every_way)
    assert len(tables_with()) >= 17
    assert {"session", world.copy.path} <= places_of()
    assert world.synthetic.notes.filter(text__icontains=MARKER).exists()
    before = of_others(world), hashes(team.project), patients_by_cost(team.project)

    erasure = erased(team, NUMBER)

    assert tables_with() == set()
    listed = {one.id for one in holdings_after(erasure).models}
    models = [one for kind in (Tagger, Generator) for one in kind.objects.all() if one.id in listed]
    assert len(models) == 4
    assert [place for place in places_of() if not any(str(one.folder) in str(place) for one in models)] == []
    assert verify() > 50
    assert (of_others(world), hashes(team.project), patients_by_cost(team.project)) == before
    assert erasure.counts["imported_notes"] == 3
    assert Question.objects.get().answer == "No, that is [erased]'s son."
    assert sorted(Fix.objects.values_list("text", flat=True)) == ["Brill", "[erased]"]
    assert rule_set_of(team.project).rules.terms == {"PATIENT": ("Vennick",)}
    assert world.private.notes.count() == 5

    start = [team.project.get_absolute_url(), *(one.url for one in holdings_after(erasure).held)]
    pages = crawl(client_for(team.add("both", "manager", "officer")), start)
    assert len(pages) > 100
    assert [url for url, page in pages.items() if page.status_code not in (200, 302, 400, 403, 410)] == []

    world.release = team.project.releases.get(id=world.release.id)
    second = made(start_version(actor=team.manager, release=world.release))
    assert second.corpus.patient_count == 22
    again = marked.imported(team, marked.jsonl(tmp_path / "again.jsonl", [*marked.NOTES, *marked.OTHERS]))
    marked.imported(team, marked.patient_table(tmp_path), "patients")
    again.refresh_from_db()
    assert (again.result["notes_opted_out"], tables_with()) == (2, set())
    assert not team.project.patients.filter(external_id=PATIENT).exists()
