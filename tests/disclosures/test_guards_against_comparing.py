from dataclasses import replace

import pytest

from apps.base.core.errors import ClinSynthError
from apps.oversight.approvals import asking, reviews
from apps.oversight.evidence import gather
from apps.readers.services.enrolling import Place, enrol
from apps.surrogates.core.policies import PRESETS
from tests.disclosures.disclosing import copy_of, corrected, disclosed, download, leaky_notes
from tests.factories import api_for, client_for, ward_notes
from tests.oversight.approving import approve, approved, asked, reviewed
from tests.readers import lineups
from tests.readers.studies import leaky_release, study_of
from tests.releases.making import release_of


@pytest.fixture
def first(team):
    return release_of(team, team.corpus(leaky_notes()))


def objections(request):
    return [one for one in reviewed(request).verdict.blocking if ":" in one.key]


def is_exposed(release):
    return gather(release.corpus)["parrot"].adverse


def second_policy(team, first):
    return release_of(team, first.source, policy=PRESETS["redaction"])


def test_a_second_policy_needs_an_exception_and_exposes_both(team, first):
    disclosed(team, first.corpus, recipient="Lab")
    second = second_policy(team, first)
    request = asked(team, second.corpus, recipient="Another lab")
    [objection] = objections(request)
    assert "3 notes of this release in another form, because it has another policy" in objection.sentence
    with pytest.raises(ClinSynthError, match="is an exception"):
        approve(team, request, justification="")
    assert not is_exposed(first)
    request = approve(team, request)
    assert is_exposed(first)
    assert is_exposed(second)
    download(team, copy_of(team, request))
    download(team, copy_of(team, first.project.disclosures.get(approval__corpus=first.corpus).approval))
    asking.withdraw(actor=team.manager, request=request)
    assert is_exposed(first)


def test_a_release_that_left_before_there_was_an_officer_is_compared_too(team, first):
    assert api_for(team.manager).get(team.url("api:download-release", first.id)).status_code == 200
    request = asked(team, second_policy(team, first).corpus)
    assert [one.title for one in objections(request)] == ["A second form of the same notes"]
    download(team, copy_of(team, approve(team, request)))
    assert is_exposed(first)
    assert "An earlier version has been disclosed" in " ".join(gather(corrected(team, first).corpus).warnings)


def test_an_exception_that_was_never_used_exposes_nothing(team, first):
    approved(team, first.corpus)
    request = approved(team, second_policy(team, first).corpus)
    assert is_exposed(first)
    asking.withdraw(actor=team.manager, request=request)
    assert not is_exposed(first)


def test_the_same_text_imported_twice_is_the_same_note(team, first):
    approved(team, first.corpus)
    again = [replace(note, id=f"b{note.id}", patient=f"b{note.patient}") for note in leaky_notes(2)]
    [objection] = objections(asked(team, release_of(team, team.corpus(again, "Again")).corpus))
    assert "2 notes of this release in another form, because the same text was imported twice" in objection.sentence


def test_one_release_with_a_text_under_two_patients_needs_an_exception(team):
    [note] = leaky_notes(1)
    release = release_of(team, team.corpus([note, replace(note, id="twin", patient="other")]))
    assert [one.title for one in objections(asked(team, release.corpus))] == ["The same note twice"]


def test_notes_in_the_same_form_and_other_notes_need_none(team, first):
    disclosed(team, first.corpus)
    for release in (release_of(team, first.source), release_of(team, team.corpus(ward_notes(2, start=50), "Others"))):
        assert objections(asked(team, release.corpus)) == []


def test_a_conflict_that_no_officer_saw_stops_the_second_copy(team, first, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reviews, "OBJECTORS", [])
        one, other = approved(team, first.corpus), approved(team, second_policy(team, first).corpus)
    ready = copy_of(team, one)
    download(team, copy_of(team, other))
    for act in (lambda: download(team, ready), lambda: copy_of(team, one)):
        with pytest.raises(ClinSynthError, match="No exception covers that"):
            act()


def test_a_corrected_version_needs_an_exception_for_a_holder_of_the_old_one_only(team, first):
    disclosed(team, first.corpus, recipient="Holder")
    approved(team, first.corpus, recipient="Never downloaded")
    late = asked(team, first.corpus, recipient="Too late")
    second = corrected(team, first)
    with pytest.raises(ClinSynthError, match="can no longer leave"):
        approve(team, late)
    assert objections(asked(team, second.corpus, recipient="Never downloaded")) == []
    assert "An earlier version has been disclosed" in " ".join(gather(second.corpus).warnings)
    request = asked(team, second.corpus, recipient="Holder")
    [objection] = objections(request)
    assert "each fix, in 1 note" in objection.sentence
    download(team, copy_of(team, approve(team, request)))
    assert is_exposed(first)
    assert not is_exposed(second)
    assert "count as exposed" in " ".join(gather(second.corpus).warnings)


def studied(team, **arms):
    """A release, and its study with one reader for each of `external` and `internal` that names an arm."""
    study = study_of(team, release := leaky_release(team))
    for side, arm in arms.items():
        place = Place(arm=arm, **{side: study.corpora.all()})
        enrol(actor=team.manager, study=study, user=team.add(side), place=place)
    return release, study


def warned_of_a_study(release):
    return [one for one in gather(release.corpus).warnings if "external readers" in one]


@pytest.mark.parametrize("study_first", [True, False])
def test_a_release_and_its_control_arm_to_one_recipient_need_an_exception(team, study_first):
    release, study = studied(team, external="control")
    one, other = [(study, "study"), (release.corpus, "release")][:: 1 if study_first else -1]
    approved(team, one[0], content=one[1], recipient="Lab")
    assert objections(asked(team, other[0], content=other[1], recipient="Another lab")) == []
    request = asked(team, other[0], content=other[1], recipient="Lab")
    [objection] = objections(request)
    assert "6 notes of these in another form" in objection.sentence
    assert not is_exposed(release)
    request = approve(team, request)
    assert is_exposed(release)
    assert "in a study" in client_for(team.officer).get(request.disclosure.get_absolute_url()).text
    assert download(team, copy_of(team, team.project.disclosures.get(approval__content="release").approval))


def test_a_study_that_shows_outsiders_a_release_as_it_is_bears_only_on_other_forms(team):
    release, study = studied(team, external="release", internal="control")
    other = release_of(team, release.source, policy=PRESETS["redaction"])
    assert warned_of_a_study(other) == []
    approved(team, study, content="study", recipient="Lab")
    assert (warned_of_a_study(release), objections(asked(team, release.corpus, recipient="Lab"))) == ([], [])
    assert (len(warned_of_a_study(other)), is_exposed(other)) == (1, False)
    assert [one.title for one in objections(asked(team, other.corpus, recipient="Lab"))] == [
        "A second form, in a study"
    ]


def test_a_judging_study_is_compared_by_the_real_notes_that_it_shows(team):
    release = lineups.release_of(team)
    lineups.seated(team, study := lineups.lineup_of(team, release), internal=False)
    approved(team, study, content="study", recipient="Lab")
    assert objections(asked(team, release.corpus, recipient="Lab")) == []
    [objection] = objections(asked(team, second_policy(team, release).corpus, recipient="Lab"))
    assert "3 notes of these in another form" in objection.sentence
