"""What an approval lets out, and what ends it."""

import json
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.storing import store_notes
from apps.corpora.summaries import summarise_corpus, summarise_layer
from apps.exports.services import Content, Export, ExportRefused, send
from apps.oversight.approvals import Standing, asking, deciding, standing, standings
from apps.projects.models import Project
from apps.projects.services import remove_role
from apps.readers.models import StudyNote
from apps.readers.services.enrolling import Place, enrol, invite
from apps.taggers import rule_sets
from apps.taggers.core.site_rules import SiteRules
from tests.factories import PASSWORD, Team, api_for, client_for, signed_in_api_for, ward_notes
from tests.oversight.approving import approve, approved, asked
from tests.oversight.evidencing import drop_first_span, gold_of, parrot, release_with
from tests.readers.studies import leaky_release, leaky_study, study_of
from tests.releases.making import lines_of, release_of


@pytest.fixture
def corpus(team):
    return team.corpus(ward_notes(3))


def download(team, corpus, **query):
    """With no spans, unless a layer is named."""
    return api_for(team.manager).get(team.url("api:export", corpus.id), {"layer": "", **query})


def refusal(response):
    assert response.status_code == 400
    return response.json()["detail"]


def test_a_project_is_open_until_its_first_officer_and_never_again(team, corpus):
    assert len(lines_of(download(team, corpus))) == 3
    remove_role(actor=team.administrator, membership=team.officer.memberships.get())
    refused = download(team, corpus)
    assert "needs a privacy officer's approval" in refusal(refused)
    assert Entry.objects.first().action == "export.refuse"
    form = client_for(team.manager).get(refused.json()["remedies"][0]["url"])
    assert "Original notes: Notes" in form.text


def test_an_upgrade_finds_the_projects_that_have_or_had_an_officer(team):
    former, never = Team("former-"), Team("never-")
    remove_role(actor=former.administrator, membership=former.officer.memberships.get())
    assert team.officer
    Project.objects.update(governed_since=None)
    import_module("apps.projects.migrations.0002_governed_since").find_past_officers(apps, None)
    assert [one.project.is_governed() for one in (team, former, never)] == [True, True, False]


def test_only_an_approval_opens_the_gate_and_the_trail_names_it(team, corpus):
    request = asked(team, corpus)
    assert "It is waiting" in refusal(download(team, corpus))
    assert "It is waiting" in refusal(download(team, corpus, approval=request.id))
    approve(team, request)
    assert len(lines_of(download(team, corpus))) == 3
    assert Entry.objects.filter(action="export.send").get().details["approval"] == str(request.id)


def test_with_two_approvals_the_caller_says_which(team, corpus):
    first, second = (approved(team, corpus, recipient=name) for name in ("Leeds", "York"))
    assert str(first.id) in refusal(download(team, corpus))
    assert download(team, corpus, approval=second.id).status_code == 200
    assert Entry.objects.filter(action="export.send").get().details["approval"] == str(second.id)
    assert "must be the id" in refusal(download(team, corpus, approval="York"))


def test_an_approval_covers_its_own_subject_and_content_only(team, corpus):
    release, neighbours = release_of(team, corpus), Team("other-")
    foreign = approved(neighbours, neighbours.corpus(ward_notes(1)))
    given, api = approved(team, release.corpus, content="crosswalk"), api_for(team.manager)
    assert api.get(team.url("api:crosswalk", release.id)).status_code == 200
    for url in (team.url("api:answer-key", release.id), team.url("api:download-release", release.id)):
        assert "needs a privacy officer's approval" in refusal(api.get(url))
        assert "not for this" in refusal(api.get(url, {"approval": given.id}))
    assert "not for this" in refusal(download(team, corpus, approval=foreign.id))


def test_gold_needs_an_approval_that_names_its_layer(team, corpus):
    layer, notes = corpus.layers.get(), team.url("api:notes", corpus.id)
    plain = approved(team, corpus)
    assert "not with these spans" in refusal(download(team, corpus, layer=layer.id))
    assert "not for this" in refusal(api_for(team.manager).get(notes, {"layer": layer.id, "approval": plain.id}))
    approved(team, corpus, layer=layer)
    assert all(line["spans"] for line in lines_of(download(team, corpus, layer=layer.id)))


def add_a_note(corpus):
    store_notes(None, corpus, ward_notes(1, 9))
    summarise_corpus(corpus, None)
    corpus.save()


def edit_gold(corpus):
    layer = corpus.layers.get()
    layer.entries.update(data=[])
    summarise_layer(layer, None)
    layer.save()


@pytest.mark.parametrize(
    "change",
    [
        add_a_note,
        edit_gold,
        # Behind the back of the fingerprints:
        lambda corpus: corpus.notes.filter(external_id="n1").update(text="Another patient."),
        lambda corpus: corpus.notes.filter(external_id="n1").update(meta={"name": "Orla"}),
        lambda corpus: corpus.layers.get().entries.update(data=[]),
    ],
)
def test_changed_data_voids_an_approval(team, corpus, change):
    layer = corpus.layers.get()
    request = approved(team, corpus, layer=layer)
    assert download(team, corpus, layer=layer.id).status_code == 200
    change(corpus)
    assert "data has changed" in refusal(download(team, corpus, layer=layer.id))
    assert standing(request, thorough=True) == Standing.CHANGED


def test_an_erasure_voids_an_approval_and_what_is_left_can_be_approved(team, corpus):
    layer = corpus.layers.get()
    request, note = approved(team, corpus, layer=layer), corpus.notes.filter(external_id="n1")
    layer.entries.filter(note__in=note).delete()
    note.update(text="", meta={}, withheld_at=timezone.now(), erased_at=timezone.now())
    assert standing(request) == Standing.CHANGED
    approved(team, corpus, layer=layer)
    assert [line["id"] for line in lines_of(download(team, corpus, layer=layer.id))] == ["n0", "n2"]


def test_changed_site_rules_void_their_approval(team):
    def save(*allowed):
        rules = SiteRules.from_dict({"terms": {}, "patterns": {}, "allowed": list(allowed)})
        return rule_sets.save_site_rules(actor=team.manager, project=team.project, rules=rules, replaces="")

    approved(team, save("Foley"), content="model")
    api, url = api_for(team.manager), team.url("api:download-site-rules")
    assert api.get(url).status_code == 200
    save("Foley", "Vennick")
    assert "data has changed" in refusal(api.get(url))


def test_the_key_leaves_under_an_approval_that_was_given_before_it_was_first_used(team, site):
    approved(team, team.project, content="key")
    assert api_for(team.manager).post(team.url("api:export-release-key"), {"password": PASSWORD}).status_code == 200
    next(site.glob("keys/releases/*.key")).write_text("damaged")
    assert "Void: data changed" in client_for(team.manager).get(team.url("releases:key")).text


@pytest.mark.parametrize("ending", ["term has ended", "revoked", "withdrawn"])
def test_an_approval_ends(team, corpus, ending):
    request, browser = approved(team, corpus, term_days=2), client_for(team.manager)
    if ending == "revoked":
        deciding.revoke(actor=team.officer, request=request, reason="The study has closed.")
    elif ending == "withdrawn":
        asking.withdraw(actor=team.manager, request=request)
    else:
        assert timedelta(days=2, minutes=-1) < request.expires_at - timezone.now() <= timedelta(days=2)
        team.project.requests.update(expires_at=timezone.now())
    assert ending in refusal(download(team, corpus))
    assert "Nothing can leave under it" in browser.get(request.get_absolute_url()).text


def test_an_approval_that_is_revoked_while_the_file_is_written_lets_nothing_out(team, corpus):
    request = approved(team, corpus)

    def write(path):
        path.write_text("notes")
        deciding.revoke(actor=team.officer, request=request, reason="A mistake.")

    with pytest.raises(ExportRefused, match="revoked"):
        send(Export(team.access(team.manager), Content.ORIGINALS, corpus), name="n", suffix=".txt", write=write)
    assert not Entry.objects.filter(action="export.send").exists()


def test_a_file_that_was_begun_before_the_first_officer_came_needs_approval_too(team, corpus):
    def write(path):
        path.write_text("notes")
        assert team.officer

    with pytest.raises(ExportRefused, match="needs a privacy officer's approval"):
        send(Export(team.access(team.manager), Content.ORIGINALS, corpus), name="n", suffix=".txt", write=write)
    assert not Entry.objects.filter(action="export.send").exists()


def test_people_read_on_pages_and_programs_need_approval(team, corpus):
    assert team.officer
    note = corpus.notes.first()
    one, many = team.url("api:note", corpus.id, note.uid), team.url("api:notes", corpus.id)
    token, signed_in = api_for(team.manager), signed_in_api_for(team.manager)
    assert "for gout" in signed_in.get(note.get_absolute_url()).text
    assert signed_in.get(one).json()["text"] == note.text
    for answer in (token.get(one), token.get(many), signed_in.get(many, {"page_size": 1})):
        assert "has left ClinSynth" in refusal(answer)
    request = approved(team, corpus)
    assert len(token.get(many).json()["results"]) == 3
    assert Entry.objects.get(action="export.fetch").details["approval"] == str(request.id)


def test_download_buttons_lead_to_the_request_form_until_it_is_approved(team, corpus):
    release, browser = release_of(team, corpus), client_for(team.manager)
    key, export = team.url("releases:answer-key", release.id), team.url("formats:export", corpus.id)
    assert key in browser.get(release.get_absolute_url()).text
    assert team.officer
    page = browser.get(release.get_absolute_url()).text
    assert key not in page
    assert all(
        f"content={one}&amp;subject={release.corpus_id}" in page for one in ("release", "answer-key", "crosswalk")
    )
    assert 'name="download"' not in browser.get(export).text
    request = approved(team, corpus)
    (way,) = browser.get(request.get_absolute_url()).context["ways"]
    assert 'name="download"' in browser.get(way.url).text
    sent = browser.post(way.url, {"to": "jsonl", "download": ""})
    assert json.loads(next(iter(b"".join(sent).splitlines())))["id"] == "n0"


def test_external_readers_wait_for_approval_and_changed_places_or_notes_void_it(team):
    study, outside = leaky_study(team), team.add("outside")
    corpora = study.corpora.all()
    assert team.officer
    enrol(actor=team.manager, study=study, user=team.reader, place=Place(internal=corpora))
    reader = enrol(actor=team.manager, study=study, user=outside, place=Place(external=corpora))

    def admitted(user=outside):
        return "Confidentiality agreement" in client_for(user).get(reader.get_absolute_url()).text

    assert (admitted(team.reader), admitted()) == (True, False)
    request = approved(team, study, content="study")
    assert "<dd>Outside</dd>" in client_for(team.officer).get(request.get_absolute_url()).text
    assert admitted()
    enrol(actor=team.manager, study=study, user=team.add("colleague"), place=Place(internal=corpora))
    assert admitted()
    invite(actor=team.manager, study=study, place=Place(external=corpora))
    assert not admitted()
    approved(team, study, content="study")
    assert admitted()
    StudyNote.objects.filter(number=1).update(text="Another patient.")
    assert not admitted()


def test_approvals_of_studies_and_attacks_are_checked_together_and_each_by_its_own_data(team):
    def more(number):
        release = leaky_release(team, name=f"Ward {number}")
        attack = parrot(release_with(team, notes=ward_notes(3, 10 * number)), exposed=1, wrong=100)
        study = study_of(team, release)
        return [approved(team, study, content="study"), approved(team, attack, content="answer-key")], study, attack

    def checked(requests):
        with CaptureQueriesContext(connection) as queries:
            return list(standings(requests).values()), len(queries)

    first, study, attack = more(1)
    few = checked(first)[1]
    requests = [*first, *more(2)[0], *more(3)[0]]
    assert checked(requests) == ([Standing.VALID] * 6, few)
    StudyNote.objects.filter(corpus__study=study).update(text="Another note.")
    drop_first_span(gold_of(attack.release), "n10")
    assert checked(requests)[0] == [Standing.CHANGED] * 2 + [Standing.VALID] * 4


def test_a_deleted_corpus_leaves_its_request_readable(team, corpus):
    request = asked(team, corpus)
    assert api_for(team.manager).delete(team.url("api:corpus", corpus.id)).status_code == 202
    assert "has been deleted" in client_for(team.officer).get(request.get_absolute_url()).text
    with pytest.raises(ClinSynthError, match="has been deleted"):
        deciding.approve(actor=team.officer, request=request, reason="Fine.", seen="")
