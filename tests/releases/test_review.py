from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora import access
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Layer, StaffRow
from apps.releases.core.alignment import aligned_lines
from apps.releases.core.release import Replacement
from apps.releases.services import start_release
from apps.taggers.models import Tagger
from apps.taggers.services import start_training
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.releases.making import add_layer, list_patient, made, made_by, notes_of, release_of, surrogates_of


def findings(team, release, group="", user=None):
    url = team.url("api:release-findings", release.id) + (f"?group={group}" if group else "")
    return [(one["reason"], one["text"]) for one in api_for(user or team.manager).get(url).json()["results"]]


def fix(team, release, **fields):
    return api_for(team.manager).post(team.url("api:release-fixes", release.id), fields)


def next_version(team, release):
    return made_by(api_for(team.manager).post(team.url("api:release-versions", release.id)))


def test_fixes_gather_into_a_new_version_where_all_else_stays_and_the_old_one_never_changes(team):
    notes = [
        note("a", "[Orla Vennick](PATIENT) has a [Foley](DOCTOR) catheter. Call Muñiz or MUNIZMRN.", "p"),
        note("b", "[Ada Bay](PATIENT) met muniz, and MuñizTel. [FOLEY](NAME) out on [03/14/2021](DATE).", "q"),
        *ward_notes(2),
    ]
    first = release_of(team, team.corpus(notes), keep_meta=["ward"])
    before = {id: (one.external_id, one.patient_ref, one.text, one.meta) for id, one in notes_of(first).items()}
    miss = {"type": "miss", "text": "Muñiz", "label": "DOCTOR"}
    reach = api_for(team.manager).post(team.url("api:release-fix-reach", first.id), miss).json()
    assert reach == {"places": 3, "notes": 2, "patients": 2, "is_counted": True}
    assert [fix(team, first, **one).json()["places"] for one in (miss, {"type": "false_tag", "text": "Foley"})] == [
        3,
        2,
    ]
    second = next_version(team, first)

    after = {id: (one.external_id, one.patient_ref, one.text, one.meta) for id, one in notes_of(second).items()}
    assert (second.version, after["n0"], after["n1"], after["a"][:2]) == (
        2,
        before["n0"],
        before["n1"],
        before["a"][:2],
    )
    old, new = surrogates_of(first, "b"), surrogates_of(second, "b")
    assert (old.keys() - new.keys(), new.keys() - old.keys()) == ({"FOLEY"}, {"muniz", "Muñiz"})
    assert all(new[real] == old[real] for real in ("Ada Bay", "03/14/2021"))
    assert "a Foley catheter" in after["a"][2]
    assert {id: (n.external_id, n.patient_ref, n.text, n.meta) for id, n in notes_of(first).items()} == before
    assert "newer version" in fix(team, first, type="miss", text="catheter", label="NAME").text
    officer = client_for(team.officer)
    assert "has been corrected" in officer.get(first.get_absolute_url()).text
    assert "shows the holder of the old one each fix" in officer.get(team.url("releases:fixes", second.id)).text


def test_a_surrogate_stays_when_a_fix_replaces_its_real_namesake(team):
    surrogate = surrogates_of(release_of(team, team.corpus([note("n", "Dr. [Brill](DOCTOR).", "p")])), "n")["Brill"]
    first = release_of(team, team.corpus([note("n", f"Dr. [Brill](DOCTOR) met Dr. {surrogate}.", "p")]))
    kept = surrogates_of(first, "n")["Brill"]
    fix(team, first, type="miss", text=surrogate, label="DOCTOR")
    after = surrogates_of(next_version(team, first), "n")
    assert after["Brill"] == kept
    assert after[surrogate] not in (surrogate, kept)


def test_a_fix_can_be_narrowed_to_a_patient_a_note_or_its_capitals(team):
    notes = [note(id, "Brown has brown hair.", patient) for id, patient in (("a", "p"), ("b", "p"), ("c", "q"))]
    release = release_of(team, team.corpus(notes))
    miss = {"type": "miss", "text": "Brown", "label": "PATIENT", "note": notes_of(release)["a"].uid}
    url, api = team.url("api:release-fix-reach", release.id), api_for(team.manager)
    assert [api.post(url, {**miss, "scope": one}).json()["places"] for one in ("everywhere", "patient", "note")] == [
        6,
        4,
        2,
    ]
    fix(team, release, **miss, scope="patient", match_case=True)
    second = next_version(team, release)
    assert [list(surrogates_of(second, id)) for id in "abc"] == [["Brown"], ["Brown"], []]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"type": "miss", "text": "ell", "label": "NAME"}, "whole words"),
        ({"type": "miss", "text": "Orla", "label": "NAME"}, "nowhere left unreplaced"),
        ({"type": "miss", "text": "45", "label": "AGE"}, "policy keeps"),
        ({"type": "false_tag", "text": "well"}, "Nothing tagged"),
    ],
)
def test_a_fix_that_would_change_nothing_is_refused(team, fields, reason):
    release = release_of(team, team.corpus([note("n", "[Orla Vennick](PATIENT), 45, is well.")]))
    assert reason in fix(team, release, **fields).json()["detail"]


def test_the_scan_finds_replaced_and_known_identifiers_and_one_step_fixes_them_all(team):
    list_patient(team, "p", names=["Orla Brown"], record_numbers=["004471902"], birth_date=date(1950, 1, 31))
    StaffRow.objects.create(project=team.project, person="1", name="Tamsin Quillford")
    StaffRow.objects.create(project=team.project, person="2", name="Nia Crohn")
    notes = [
        note("a", "[Ines Pardo](NAME) rang from [617-555-0142](PHONE) on [03/14/2021](DATE).", "p", ward="east"),
        note("b", "PardoTel 617 555 0142. Mrs. Brown, born 1/31/50, no. 447-1902, has brown hair.", "p", ward="east"),
        note("c", "Seen by Quillford on 03/14/2021.", "p", ward="east", chart="4471902"),
        note("d", "Another patient's Pardo, with Crohn, on 03/14/2021.", "q"),
    ]
    first = release_of(team, team.corpus(notes), keep_meta=["ward", "chart"])
    assert sorted(findings(team, first, "scan")) == [
        *(("scan_known", text) for text in ("1/31/50", "447-1902", "4471902", "Brown")),
        *(("scan_replaced", text) for text in ("03/14/2021", "617 555 0142", "Pardo")),
        ("scan_staff", "Quillford"),
    ]
    client_for(team.manager).post(team.url("releases:fix-scan", first.id))
    second = next_version(team, first)
    assert (second.scan_count, notes_of(second)["c"].meta) == (0, {"ward": "east"})
    assert surrogates_of(second, "b")["Pardo"] == surrogates_of(first, "a")["Ines Pardo"].split()[-1]
    assert notes_of(second)["b"].text.endswith("has brown hair.")


def test_gold_gives_the_leaks_their_rate_and_the_patients_bound(team):
    gold = [
        note("a", "[Jane E. Doe](PATIENT), [45](AGE), and [Holt](NAME).", "p"),
        note("b", "Aged [93](AGE), with [Tull](NAME).", "q"),
        note("c", "[Ada](PATIENT) is [50](AGE).", "r"),
    ]
    tagged = [
        note("a", "Jane [E. Doe](PATIENT), 45, and [Holt](DOCTOR).", "p"),
        note("b", "Aged 93, with [Tull](NAME).", "q"),
        note("c", "[Ada](PATIENT) is 50.", "r"),
    ]
    corpus = team.corpus([replace(one, spans=None) for one in gold])
    add_layer(team, corpus, tagged, Layer.Origin.TAGGER)
    release, api = release_of(team, corpus), api_for(team.manager)
    url = team.url("api:release-leaks", release.id)
    assert api.get(url).status_code == 404
    add_layer(team, corpus, gold)
    for _ in range(2):
        api.post(url)
    figures = api.get(url).json()
    assert [figures[name] for name in ("leaks", "spans", "kept_on_purpose", "patients_with_leak")] == [2, 5, 2, 2]
    assert figures["patients_upper_bound"] == pytest.approx(0.95 ** (1 / 3))
    assert findings(team, release, "leaks") == [("leak", "Jane E. Doe"), ("leak", "93")]
    assert [key.doubt > 0 for key in release.answer_keys().order_by("note__source")] == [True, True, False]
    assert "40.00%" in client_for(team.officer).get(release.get_absolute_url()).text


def test_a_release_says_when_its_tagger_was_trained_on_the_gold_and_that_a_budget_is_unverified(team):
    corpus = team.corpus(ward_notes(24))
    finished(start_training(actor=team.manager, project=team.project, layers=[corpus.layers.get()], engine="crf"))
    release = made(start_release(actor=team.manager, source=corpus, tagger=Tagger.objects.get(), max_leak_rate=0.9))
    page = client_for(team.officer).get(release.get_absolute_url()).text
    assert all(words in page for words in ("trained on 24 of these 24", "unverified until", "of patients had a leak"))


def test_review_starts_with_the_most_doubtful_notes_and_shows_each_entity(team):
    unsure = note("unsure", "A [Foley](NAME) catheter.", "b")
    notes = [
        note("plain", "[Orla Vennick](PATIENT), or Ms. [Vennick](PATIENT), saw [Tull](DOCTOR).", "a"),
        replace(unsure, spans=(replace(unsure.spans[0], score=0.2),)),
        note("unparsed", "On [31/31/zork](DATE).", "c"),
        note("missed", "[Ines Pardo](PATIENT) is well. Pardo left.", "d"),
    ]
    release = release_of(team, team.corpus(notes))
    assert [reason for reason, _ in findings(team, release)] == ["scan_replaced", "unparsed", "low_score"]
    client = client_for(team.officer)
    order, following = [], client.get(release.get_absolute_url()).context["first"]["note__uid"]
    while following:
        page = client.get(team.url("releases:compare", release.id, following))
        order, following = [*order, page.context["original"].external_id], page.context["next"]
    assert order == ["missed", "unparsed", "unsure", "plain"]
    full, short, doctor = (pair.entity for pair in page.context["comparison"].pairs)
    assert full == short != doctor
    assert f'data-label="Patient name {full}"' in page.text


def test_someone_who_is_blind_on_a_note_sees_none_of_its_spans(team, monkeypatch):
    corpus = team.corpus([note("a", "[Ines Pardo](PATIENT) is well. Pardo left.", "p"), *ward_notes(1)])
    release = release_of(team, corpus)
    fix(team, release, type="miss", text="Pardo", label="NAME")
    monkeypatch.setattr(access, "_BLINDERS", [lambda _: corpus.notes.filter(external_id="a").values("pk")])
    client, preview = client_for(team.manager), {"source": corpus.id, "spans": corpus.layers.get().id, "policy": "hips"}
    pages = [
        *(
            client.get(team.url(name, release.id))
            for name in ("releases:review", "releases:fixes", "api:release-fixes")
        ),
        client.post(team.url("releases:reach", release.id), {"type": "false_tag", "text": "Ines Pardo"}),
        client.post(team.url("releases:new"), {**preview, "preview": "yes"}),
    ]
    assert [("Pardo" in page.text, page.status_code) for page in pages] == [(False, 200)] * 5
    assert ("touches" in pages[3].text, "Vennick" in pages[4].text, findings(team, release)) == (False, True, [])


PIECE = st.text("ab\n", max_size=4)


@given(st.lists(st.tuples(PIECE, PIECE.filter(bool), PIECE.filter(bool)), max_size=5), PIECE)
def test_the_comparison_shows_both_texts_whole_with_each_replacement_beside_its_original(parts, tail):
    original = released = ""
    changes = []
    for same, real, surrogate in parts:
        start, new_start = len(original + same), len(released + same)
        original, released = original + same + real, released + same + surrogate
        changes.append(Replacement(start, len(original), "X", Kind.OTHER, new_start, len(released), "e"))
    original, released = original + tail, released + tail
    rows = list(aligned_lines(original, changes))
    assert "".join(original[row.start : row.end] for row in rows) == original
    assert "".join(released[row.released_start : row.released_end] for row in rows) == released
    for change in changes:
        (row,) = (row for row in rows if row.start <= change.start and change.end <= row.end)
        assert row.released_start <= change.released_start < change.released_end <= row.released_end
