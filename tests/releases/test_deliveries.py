from dataclasses import replace
from datetime import date
from functools import partial
from types import SimpleNamespace

import pytest

from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.cohort import Cohort
from apps.releases.core.continuity import Delivered, release_in_step
from apps.releases.core.release import release_patient
from apps.releases.models import Release
from apps.releases.services.starting import next_last_day
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from tests.factories import api_for, client_for, note, ward_notes
from tests.releases.making import list_patient, made_by, notes_of, release_of, surrogates_of

JANUARY = "[Orla Vennick](PATIENT) of [Salem](CITY), MRN [4471902](MRN), saw Dr. [Brill](DOCTOR) on [01/14/2021](DATE)."


def deliver(team, release, **fields):
    return made_by(api_for(team.manager).post(team.url("api:release-deliveries", release.id), fields))


def test_one_action_releases_only_the_new_notes_of_next_months_file(team):
    first = release_of(team, team.corpus(ward_notes(3)), keep_meta=["ward"], name="Registry")
    team.corpus([*ward_notes(4), note("again", "[Orla Vennick](PATIENT) is well.", "p0", ward="south")], "February")
    client, url = client_for(team.manager), team.url("releases:next", first.id)
    client.post(url, {field.name: field.value() or "" for field in client.get(url).context["form"]})
    second = Release.objects.first()
    assert (second.name, second.series, second.keep_meta) == ("Registry, delivery 2", first.id, ["ward"])
    assert (notes_of(second).keys(), second.selection["excluded"]) == ({"n3", "again"}, {"already_released": 3})
    assert notes_of(second)["again"].patient_ref == notes_of(first)["n0"].patient_ref
    assert "No note is left" in api_for(team.manager).post(team.url("api:release-deliveries", first.id)).json()["error"]


def test_returning_patients_keep_their_surrogates_when_a_real_namesake_of_one_turns_up(team):
    first = release_of(team, team.corpus([note("n", JANUARY, "p")]))
    before = surrogates_of(first, "n")
    given, family = before["Orla Vennick"].split()
    newcomers = f"[{family}](DOCTOR) of [{before['Salem']}](CITY), [{given} Tull](NAME), [VENNICK, ORLA](PATIENT)."
    corpus = team.corpus([note("n", f"{newcomers} {JANUARY}", "p")], "February")
    after = surrogates_of(deliver(team, first, source=corpus.id), "n")
    assert {real: after[real] for real in before} == before
    assert after["VENNICK, ORLA"] == f"{family}, {given}".upper()
    assert after[family] not in (family, before["Brill"])
    assert surrogates_of(release_of(team, corpus), "n")["Orla Vennick"] != before["Orla Vennick"]


def test_over_many_deliveries_each_name_keeps_one_surrogate_and_no_two_share_one():
    # Names of one initial draw from one short list, so they often clash.
    names = [
        "Quill",
        "Quade",
        "Quimby",
        "Quarles",
        "Quint",
        "Quick",
        "Quiroz",
        "Queen",
        "Quigley",
        "Quezada",
        "Quayle",
        "Quirk",
    ]
    drifted = 0
    for seed in range(8):
        key = Key(bytes([seed]) * 32)
        release = partial(release_patient, key=key, scheme=DEFAULT_SCHEME, language="en", policy=DEFAULT_POLICY)
        earlier, surrogates = [], {}
        for month in range(4):
            named = names[-3 * (month + 1) :]
            one = note(f"m{month}", " ".join(f"Dr. [{name}](DOCTOR) came." for name in named), "p")
            (released,) = release_in_step([one], earlier, release)
            drifted += released.note.text != release([one])[0].note.text
            earlier.append(Delivered(one, released))
            for name, change in zip(named, released.replacements, strict=True):
                shown = released.note.text[change.released_start : change.released_end], change.entity
                assert surrogates.setdefault(name, shown) == shown
        assert len({text for text, _ in surrogates.values()}) == len(names)
    assert drifted


def test_under_markov_replacement_a_new_version_still_changes_only_what_was_fixed(team):
    policy = replace(DEFAULT_POLICY, repeats="markov")
    first = release_of(
        team, team.corpus([note("a", "Brill rang. " + "Dr. [Brill](DOCTOR) came. " * 8, "p")]), policy=policy
    )
    api = api_for(team.manager)
    api.post(team.url("api:release-fixes", first.id), {"type": "miss", "text": "Brill", "label": "DOCTOR"})
    old, new = (
        notes_of(one)["a"].text for one in (first, made_by(api.post(team.url("api:release-versions", first.id))))
    )
    assert (new.partition(" rang.")[2], "Brill" in new) == (old.partition(" rang.")[2], False)


def test_random_ids_last_through_versions_and_deliveries_but_no_further(team):
    corpus, policy = team.corpus([note("a", f"{JANUARY} Tull", "p")]), PRESETS["safe-harbor"]
    first, api = release_of(team, corpus, policy=policy), api_for(team.manager)
    api.post(team.url("api:release-fixes", first.id), {"type": "miss", "text": "Tull", "label": "NAME"})
    fixed = made_by(api.post(team.url("api:release-versions", first.id)))
    later = deliver(team, first, source=team.corpus([note("b", "Tull rang.", "p")]).id)
    old, new, following = notes_of(first)["a"], notes_of(fixed)["a"], notes_of(later)["b"]
    assert (new.external_id, new.patient_ref, following.patient_ref) == (old.external_id, *[old.patient_ref] * 2)
    assert following.text == "[OTHER NAME] rang."
    assert notes_of(release_of(team, corpus, policy=policy))["a"].patient_ref != old.patient_ref


def test_a_later_patient_table_changes_no_returning_patients_id_or_shift(team):
    first = release_of(team, team.corpus([note("a", JANUARY, "p")]))
    list_patient(team, "p", study_id="S-01", shift_days=-3)
    second = deliver(team, first, source=team.corpus([note("b", JANUARY, "p")]).id)
    old, new = notes_of(first)["a"], notes_of(second)["b"]
    assert (new.patient_ref, new.text) == (old.patient_ref, old.text)
    assert "1 returning patient another study id or shift" in " ".join(second.selection["cautions"])


def test_the_next_delivery_moves_the_window_on_and_keeps_its_exclusions(team):
    days = {"january": "2021-01-31", "february": "2021-02-28", "march": "2021-03-01", "private": "2021-02-02"}
    corpus = team.corpus([note(id, "Well.", "p", date=day, kind=id, shift_days=0) for id, day in days.items()])
    cohort = Cohort(date_field="date", last_day=date(2021, 1, 31), without={"kind": ("private",)})
    first = release_of(team, corpus, cohort=cohort)
    assert notes_of(deliver(team, first)).keys() == {"february"}
    renamed = team.corpus([note("x", "Well.", "p", date="2021-03-01", type="private")])
    refusal = api_for(team.manager).post(team.url("api:release-deliveries", first.id), {"source": renamed.id})
    assert "no metadata field kind" in refusal.text


@pytest.mark.parametrize(
    ("last", "following"),
    [
        ("2021-01-30", "2021-02-28"),
        ("2021-02-28", "2021-03-31"),
        ("2021-11-30", "2021-12-31"),
        ("2021-12-15", "2022-01-15"),
    ],
)
def test_a_month_on_from_a_months_end_is_the_next_months_end(last, following):
    release = SimpleNamespace(criteria=Cohort(date_field="date", last_day=date.fromisoformat(last)))
    assert next_last_day(release).isoformat() == following


def test_a_release_is_stale_once_a_label_has_another_kind(team):
    release = release_of(team, team.corpus([note("n", JANUARY, "p")]))
    assert release.staleness == []
    team.project.labels.filter(name="CITY").update(kind="profession")
    assert "The label CITY has changed its kind" in client_for(team.manager).get(release.get_absolute_url()).text
