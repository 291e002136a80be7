from dataclasses import replace

import pytest
from django.test import Client
from django.utils import timezone

from apps.base.core.errors import ClinSynthError
from apps.disclosures.register import incidents, links, stops, terms
from apps.oversight.evidence import gather
from apps.projects.steps import steps_for
from apps.readers.admission import NotAdmitted, check_admitted
from apps.readers.services.studies import delete_study
from apps.releases.services import fixing, starting
from apps.surrogates.core.policies import PRESETS
from tests.disclosures.disclosing import LEAK, copy_of, corrected, disclosed, download, leaky_notes
from tests.disclosures.patients import erased
from tests.factories import PASSWORD, api_for, client_for, ward_notes
from tests.oversight.approving import JUSTIFICATION, approved, asked, reviewed
from tests.readers import lineups
from tests.readers.studies import Person, leaky_release, study_of
from tests.releases.making import made, notes_of, release_of


@pytest.fixture
def release(team):
    return release_of(team, team.corpus(leaky_notes(2)))


def report(team, release, **options):
    given = {"released_id": notes_of(release)["leaky"].external_id, "report": "Dr Osei rang about line 1.", **options}
    return incidents.open_incident(actor=team.officer, project=team.project, **given)


def close(team, incident, outcome):
    incidents.close(actor=team.officer, incident=incident, outcome=outcome, conclusion="Looked into.")


def test_a_released_id_leads_to_the_original_and_every_copy(team, release):
    twin = replace(leaky_notes(1)[0], id="again", patient="elsewhere")
    held = disclosed(team, release.corpus, recipient="A")
    other_import = disclosed(team, release_of(team, team.corpus([twin], "Again")).corpus, recipient="B")
    unrelated = disclosed(team, release_of(team, team.corpus(ward_notes(1, start=9), "Others")).corpus, recipient="C")
    approved(team, release.corpus, recipient="D")
    url, released = links.make_link(team.access(team.manager), held)[1], notes_of(release)["leaky"]

    api, typed = api_for(team.officer), f" notes/{released.external_id.upper()}.txt "
    found = api.post(team.url("api:incidents"), {"released_id": typed, "report": "By phone."}, format="json").json()
    assert found["original"] == str(released.source.uid)
    assert [(one["recipient_name"], one["stage"]) for one in found["holders"]] == [
        ("A", "held"),
        ("B", "held"),
        ("D", "pending"),
    ]
    for copy in (held, other_import):
        with pytest.raises(ClinSynthError, match="suspended"):
            download(team, copy)
    refused = Client().post(url)
    assert (refused.status_code, "incident" in refused.text) == (410, False)
    assert download(team, unrelated)
    assert "opened an incident" in team.manager.notices.first().title

    api.put(team.url("api:incident", found["id"]), {"suspends": False}, format="json")
    assert Client().post(url).status_code == 200


def test_an_unknown_id_is_refused(team, release):
    with pytest.raises(ClinSynthError, match="No release of this project has a note with that id"):
        report(team, release, released_id="leaky")


def test_an_unfounded_report_lets_downloads_resume(team, release):
    copy, incident = disclosed(team, release.corpus), report(team, release)
    assert "incident is open" in " ".join(gather(release.corpus).warnings)
    close(team, incident, "unfounded")
    assert download(team, copy)
    assert not [one for one in gather(release.corpus).warnings if "reported" in one]
    with pytest.raises(ClinSynthError, match="has been closed"):
        close(team, incident, "confirmed")


def test_a_confirmed_leak_closes_once_holders_know_and_stays_stopped(team, release):
    copy, incident = disclosed(team, release.corpus), report(team, release)
    with pytest.raises(ClinSynthError, match="No notice is recorded for: Research unit"):
        close(team, incident, "confirmed")
    api = api_for(team.officer)
    event = {"disclosure": copy.disclosure_id, "day": timezone.localdate(), "details": "Dr Osei, by letter."}
    assert api.post(team.url("api:incident-events", incident.id), {**event, "event": "notice"}).status_code == 201
    closed = api.post(team.url("api:close-incident", incident.id), {"finding": "confirmed", "conclusion": "Real."})
    assert closed.json()["outcome"] == "confirmed"
    with pytest.raises(ClinSynthError, match="confirmed a real identifier"):
        download(team, copy)
    assert "An incident" in [one.title for one in reviewed(asked(team, release.corpus, recipient="B")).verdict.blocking]
    api.post(team.url("api:incident-events", incident.id), {**event, "event": "destruction"})
    [holder] = api.get(team.url("api:incident", incident.id)).json()["holders"]
    assert (len(holder["notices"]), holder["destruction"]["details"]) == (1, "Dr Osei, by letter.")


def test_revocation_from_an_incident_needs_the_password_and_ends_every_approval(team, release):
    copies = [disclosed(team, release.corpus, recipient=name) for name in "AB"]
    api, url = api_for(team.officer), team.url("api:revoke-incident", report(team, release).id)
    assert api.post(url, {"reason": "A real name.", "password": "wrong"}).status_code == 400
    assert all(copy.path.exists() for copy in copies)
    assert api.post(url, {"reason": "A real name.", "password": PASSWORD}).status_code == 200
    assert set(team.project.requests.values_list("state", flat=True)) == {"revoked"}
    assert not any(copy.path.exists() for copy in copies)


def test_an_old_leak_is_still_asked_for_behind_many_that_were_fixed(team, release):
    forgotten = release_of(team, team.corpus([replace(one, text=one.text + " ") for one in leaky_notes(1)], "Old"))
    for one in (forgotten, *[release] * 6):
        report(team, one)
    corrected(team, release)
    (step,) = (one for one in steps_for(team.access(team.manager)) if one.title == "Fix a reported leak")
    assert step.url == team.url("releases:compare", forgotten.id, notes_of(forgotten)["leaky"].uid)


def test_the_fix_is_one_link_away_and_its_version_is_not_suspended(team, release):
    def fixing_steps():
        return [step.url for step in steps_for(team.access(team.manager)) if step.title == "Fix a reported leak"]

    disclosed(team, release.corpus)
    incident = report(team, release)
    assert fixing_steps() == [team.url("releases:compare", release.id, notes_of(release)["leaky"].uid)]
    assert fixing_steps()[0] in client_for(team.manager).get(incident.get_absolute_url()).text
    fixed = corrected(team, release)
    assert fixing_steps() == []
    assert download(team, copy_of(team, approved(team, fixed.corpus)))


def test_a_version_that_fixes_another_note_is_suspended_too(team, release):
    report(team, release)
    request = approved(team, corrected(team, release, "gout").corpus)
    with pytest.raises(ClinSynthError, match="suspended"):
        copy_of(team, request)


def under_another_policy(team, release):
    return release_of(team, release.source, policy=PRESETS["redaction"])


def from_a_second_import(team, release):
    return release_of(team, team.corpus([replace(leaky_notes(1)[0], patient="elsewhere")], "Again"))


def with_a_tag_taken_away(team, release):
    fixing.add_fix(fixing.draft_fix(team.access(team.manager), release, type="false_tag", text="Orla Brill"))
    return made(starting.start_version(actor=team.manager, release=release))


@pytest.mark.parametrize("remade", [under_another_policy, from_a_second_import, with_a_tag_taken_away])
def test_an_incident_reaches_a_later_form_of_the_note_that_nobody_has_fixed(team, release, remade):
    incident, later = report(team, release), remade(team, release)
    assert LEAK in notes_of(later)["leaky"].text != notes_of(release)["leaky"].text
    request = approved(team, later.corpus)
    assert "An incident" in [one.title for one in request.verdict.blocking]
    assert [holder.disclosure for holder in incidents.holders_of(incident)] == [request.disclosure]
    with pytest.raises(ClinSynthError, match="suspended"):
        copy_of(team, request)
    assert download(team, copy_of(team, approved(team, corrected(team, later).corpus)))


def test_a_fix_stays_out_of_an_incident_in_later_versions_and_after_an_erasure(team, release):
    incident = report(team, release)
    disclosed(team, with_a_tag_taken_away(team, corrected(team, release)).corpus)
    assert incidents.holders_of(incident) == []
    erased(team, "q")
    assert incidents.holders_of(incident) == []


def renew(team, disclosure, days):
    seen = terms.outlook_of(disclosure, team.officer).seen
    given = {"days": days, "reason": "The study goes on.", "seen": seen, "justification": JUSTIFICATION}
    terms.renew(actor=team.officer, disclosure=disclosure, **given)


def test_an_exception_for_an_open_incident_does_not_cover_its_confirmation(team, release):
    renewed = copy_of(team, approved(team, release.corpus, recipient="A", term_days=10))
    incident = report(team, release, suspend=False)
    renew(team, renewed.disclosure, 20)
    later = copy_of(team, approved(team, release.corpus, recipient="B"))
    close(team, incident, "confirmed")
    for copy in (renewed, later):
        with pytest.raises(ClinSynthError, match="confirmed a real identifier"):
            download(team, copy)
    renew(team, renewed.disclosure, 30)
    assert download(team, renewed)


def test_a_suspension_holds_in_a_project_with_no_officer(team, release):
    other = release_of(team, team.corpus(ward_notes(1, start=9), "Others"))
    given = {"released_id": notes_of(release)["leaky"].external_id, "report": "By phone."}
    incident = incidents.open_incident(actor=team.manager, project=team.project, **given)
    api = api_for(team.manager)
    refused = api.get(team.url("api:download-release", release.id))
    assert (refused.status_code, "suspended" in refused.text) == (400, True)
    assert api.get(team.url("api:download-release", other.id)).status_code == 200
    assert "this project has none" in client_for(team.manager).get(incident.get_absolute_url()).text


def test_an_incident_puts_a_study_on_hold_for_its_external_readers(team):
    release = leaky_release(team)
    study = study_of(team, release)
    assert team.officer
    inside, outside = Person(team, study, internal=study.corpora.all()), Person(team, study).begin()
    url = outside.url("api:reading-note", 1)
    incident = incidents.open_incident(
        actor=team.officer, project=team.project, released_id=notes_of(release)["a1"].external_id, report="By phone."
    )

    refused = outside.api.get(url)
    assert ("on hold" in refused.text, "incident" in refused.text) == (True, False)
    check_admitted(inside.reader)
    page = client_for(team.officer).get(incident.get_absolute_url()).text
    assert (outside.user.name in page, "Suspended" in page, "Record destruction" in page) == (True, True, False)

    incidents.set_suspension(actor=team.officer, incident=incident, suspends=False)
    assert outside.api.get(url).status_code == 200
    close(team, incident, "confirmed")
    assert "on hold" in outside.api.get(url).text

    again = approved(team, study, content="study")
    assert "An incident" in [one.title for one in again.verdict.blocking]
    assert outside.api.get(url).status_code == 200


def test_an_incident_reaches_a_judging_study_only_by_a_note_that_it_shows(team):
    study = lineups.lineup_of(team)
    judge = lineups.seated(team, study, internal=False)
    entry = approved(team, study, content="study").disclosure
    shown = study.lineup.pairs.values("real")
    notes = study.lineup.released.notes

    incidents.open_incident(
        actor=team.officer, project=team.project, released_id=notes.exclude(id__in=shown)[0].external_id, report="One."
    )
    check_admitted(judge)
    incident = incidents.open_incident(
        actor=team.officer, project=team.project, released_id=notes.filter(id__in=shown)[0].external_id, report="Two."
    )
    with pytest.raises(NotAdmitted, match="on hold"):
        check_admitted(judge)
    assert stops.stop_of(entry).caption == "Suspended"
    assert incidents.revoke_all(actor=team.officer, incident=incident, reason="A real name.") == 1


def test_a_study_of_a_version_in_which_the_note_has_changed_goes_on(team):
    release, written = lineups.release_of(team, patients=4), [lineups.synthetic_of(team)]
    old = lineups.seated(team, lineups.lineup_of(team, release, written), internal=False)
    for one in release.corpus.notes.all():
        incidents.open_incident(actor=team.manager, project=team.project, released_id=one.external_id, report="A name.")
    new = lineups.seated(team, lineups.lineup_of(team, corrected(team, release, "cough"), written), internal=False)
    with pytest.raises(NotAdmitted, match="on hold"):
        check_admitted(old)
    check_admitted(new)


def test_an_incident_names_the_recipients_of_a_study_that_has_been_deleted(team):
    release = leaky_release(team)
    study = study_of(team, release)
    request = approved(team, study, content="study", recipient="Gout Lab")
    incident = incidents.open_incident(
        actor=team.officer, project=team.project, released_id=notes_of(release)["a1"].external_id, report="By phone."
    )
    api, url = api_for(team.officer), team.url("api:incident", incident.id)
    listed = api.get(url).json()
    delete_study(actor=team.manager, study=study)
    page = client_for(team.officer).get(incident.get_absolute_url()).text
    assert ("Gout Lab" in page, "has no disclosure of this note" in page) == (True, False)
    assert (listed["untold"], api.get(url).json()["untold"]) == ([], [str(request.disclosure.id)])
