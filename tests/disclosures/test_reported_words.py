"""An incident that knows which words were reported."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import BUILTIN
from apps.disclosures.core.fingerprints.marking import Mark
from apps.disclosures.core.reported import Rewritten
from apps.disclosures.models import Incident
from apps.disclosures.register import incidents, reach
from apps.projects.steps import steps_for
from apps.releases.core.release import Replacement, release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import PRESETS
from tests.disclosures.disclosing import LEAK, copy_of, corrected, disclosed, leaky_notes, marked_notes, texts_of
from tests.disclosures.patients import erased
from tests.disclosures.test_incidents import close, report, under_another_policy
from tests.factories import api_for, client_for, note
from tests.oversight.approving import approved
from tests.releases.making import notes_of, release_of


def rewritten(original, **surrogates):
    text, changes = original, []
    for real, made_up in surrogates.items():
        start, at = original.index(real), original.index(real) + len(text) - len(original)
        changes.append(Replacement(start, start + len(real), "X", Kind.DATE, at, at + len(made_up), real))
        text = text[:at] + made_up + text[at + len(real) :]
    return Rewritten(original, text, changes)


@pytest.mark.parametrize(
    ("words", "real"),
    [
        ("quarrie", ["Quarrié", "QUARRIÉ"]),
        ("Imogen   Quarrie", ["Quarrié"]),
        ("Imogen", []),
        ("Nia Quarrie,", ["Quarrié"]),
        ("Nia", []),
        ("Ann", ["Ann"]),
        ("uarri", ["uarri", "UARRI"]),
        ("Orla", None),
        ("", None),
    ],
)
def test_reported_words_are_told_apart_as_real_surrogate_or_absent(words, real):
    form = rewritten("Orla\nQuarrié, with Ann, planned it. QUARRIÉ left.", Orla="Imogen")
    places = form.real_places(words, [[Mark(0, 6, "Nia", "", 1)]])
    assert (places and [form.original[start:end] for start, end in places]) == real


def test_a_part_that_a_surrogate_repeats_is_real_until_a_release_changes_it():
    kept, changed = (rewritten("Call 415-2207 now.", **{"415-2207": new}) for new in ("415-9931", "628-9931"))
    places = kept.real_places("415")
    assert (places, kept.shows(places), changed.shows(places)) == ([(5, 8)], True, False)


def test_half_a_name_that_is_replaced_is_no_fix():
    text = "Her son Abel O'Quarrie came."
    places = rewritten(text).real_places("Abel O'Quarrie")
    forms = [rewritten(text, Abel="Tom"), rewritten(text, Abel="Tom", **{"O'Quarrie": "Hale"})]
    assert [form.shows(places) for form in forms] == [True, False]


pieces = st.tuples(
    st.sampled_from(["Orla Brill", "and Brill said", "03/14/2021", "2021", "Leeds", "the", "415-555-2207", "é"]),
    st.sampled_from([None, "PATIENT", "DATE", "CITY", "PHONE"]),
    st.sampled_from([None, 0.05]),
)


@given(st.lists(pieces, max_size=8), st.sampled_from(sorted(PRESETS)))
def test_an_untagged_word_is_found_at_its_place_however_the_text_around_it_was_replaced(parts, policy):
    text, spans = "", []
    for words, label, score in parts:
        spans += [Span(len(text), len(text) + len(words), label, score)] if label else []
        text += f"{words}; "
    original, options = Note("n", text + LEAK, "p", tuple(spans)), {"language": "en", "policy": PRESETS[policy]}
    [released] = release_patient([original], key=Key(bytes(32)), scheme=BUILTIN["i2b2-2014"], **options)
    form = Rewritten(original.text, released.note.text, released.replacements)
    assert form.real_places(LEAK) == [(len(text), len(original.text))]
    assert form.shows(form.real_places(LEAK))


@pytest.fixture
def release(team):
    return release_of(team, team.corpus(leaky_notes(2)))


def test_an_incident_outlasts_a_fix_of_other_words_in_its_note(team, release):
    incident = report(team, release, words=f"“{LEAK.lower()}”")
    beside = corrected(team, release, "drove")
    with pytest.raises(ClinSynthError, match="suspended"):
        copy_of(team, approved(team, beside.corpus))
    assert incidents.fix_url(incident) == team.url("releases:compare", beside.id, notes_of(beside)["leaky"].uid)
    assert LEAK not in "".join(texts_of(team, copy_of(team, approved(team, corrected(team, beside).corpus))).values())
    assert "has replaced those words" in client_for(team.manager).get(incident.get_absolute_url()).text


def test_an_incident_reaches_only_the_releases_that_show_its_words(team, release):
    tagged = note("again", leaky_notes(1)[0].text.replace(LEAK, f"[{LEAK}](PATIENT)"), "other")
    clean, leaking = release_of(team, team.corpus([tagged], "Again")), under_another_policy(team, release)
    incident = report(team, release)
    assert reach.corpora_of([incident])[incident] == {release.corpus_id, clean.corpus_id, leaking.corpus_id}
    found = api_for(team.officer).put(team.url("api:incident-words", incident.id), {"words": LEAK}).json()
    incident.refresh_from_db()
    assert [incident.original.text[start:end] for start, end in found["places"]] == [LEAK]
    assert reach.corpora_of([incident])[incident] == {release.corpus_id, leaking.corpus_id}
    assert Entry.objects.get(action="incident.locate").details == {"places": 1}


def test_an_incident_says_when_a_copys_own_surrogate_was_reported(team):
    release = release_of(team, team.corpus(marked_notes(1)))
    [(released_id, text)] = texts_of(team, disclosed(team, release.corpus)).items()
    [own] = set(text.split()) - set(notes_of(release)["n0"].text.split())
    given = {"released_id": released_id, "report": "By phone.", "words": own, "suspend": True}
    assert (
        "They are a surrogate."
        in client_for(team.manager).post(team.url("disclosures:new-incident"), given, follow=True).text
    )
    assert "Fix a reported leak" not in [step.title for step in steps_for(team.access(team.manager))]
    [incident] = Incident.objects.all()
    assert reach.corpora_of([incident])[incident] == {release.corpus_id}


def test_reported_words_are_refused_if_absent_closed_or_erased(team, release):
    with pytest.raises(ClinSynthError, match="does not have those words") as refusal:
        report(team, release, words="Orla")
    assert ("Orla" in str(refusal.value), Incident.objects.exists()) == (False, False)
    closed, incident = report(team, release), report(team, release, words=LEAK)
    close(team, closed, "unfounded")
    with pytest.raises(ClinSynthError, match="has been closed"):
        incidents.locate(actor=team.officer, incident=closed, words=LEAK)
    erased(team, "q")
    assert reach.corpora_of([incident])[incident] == {release.corpus_id}
    with pytest.raises(ClinSynthError, match="has been erased"):
        incidents.locate(actor=team.officer, incident=incident, words=LEAK)
