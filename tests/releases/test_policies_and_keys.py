import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from apps.audit.models import Entry
from apps.base.vault import site_vault
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.surrogates.core.keys import Key, save_key
from apps.surrogates.core.policies import PRESETS
from tests.factories import PASSWORD, Team, api_for, client_for, note, ward_notes
from tests.releases.making import lines_of, made, made_by, notes_of, release_of

VISIT = "[Orla Vennick](PATIENT), [MRN 4471](MRN), came from [Salem](CITY) on [03/04/2021](DATE)."


def test_a_release_keeps_a_projects_own_policy_as_it_was(team):
    client, api, corpus = client_for(team.manager), api_for(team.manager), team.corpus([note("n", VISIT, "p")])
    form = client.get(team.url("releases:new-policy") + "?from=redaction").context["form"]
    fields = {field.name: field.value() for field in form if field.value()}
    choices = {"action_identifier": "mask", "action_city": "keep", "action_date": "generalise"}
    client.post(team.url("releases:new-policy"), {**fields, **choices, "title": "Registry"})
    own = team.project.policies.get()
    client.post(team.url("releases:new"), {"source": corpus.id, "spans": corpus.layers.get().id, "policy": own.id})
    release, text = Release.objects.get(), "[PATIENT NAME], *** ****, came from Salem on 2021."
    assert notes_of(release)["n"].text == text

    assert api.put(team.url("api:policy", own.id), {"title": "Registry", "base": "hips"}).status_code == 200
    assert api.delete(team.url("api:policy", own.id)).status_code == 204
    later = team.corpus([note("m", VISIT, "q")])
    assert (
        notes_of(made_by(api.post(team.url("api:release-deliveries", release.id), {"source": later.id})))["m"].text
        == text
    )


def test_a_policy_settles_the_order_of_day_and_month(team):
    api, corpus = api_for(team.manager), team.corpus([note("n", "On [03/04/2021](DATE).", "p", shift_days=1)])
    policy = api.post(team.url("api:policies"), {"title": "British", "date_order": "day-first"}).json()["name"]
    fields = {"source": corpus.id, "layer": corpus.layers.get().id, "policy": policy}
    assert notes_of(made_by(api.post(team.url("api:releases"), fields)))["n"].text == "On 04/04/2021."


def test_a_policy_that_cannot_work_or_passes_for_a_preset_is_refused(team):
    api, url = api_for(team.manager), team.url("api:policies")
    assert "cannot be generalised" in api.post(url, {"title": "A", "actions": {"phone": "generalise"}}).text
    assert "has that title" in api.post(url, {"title": "safe harbor", "actions": dict.fromkeys(Kind, "keep")}).text


def test_the_rules_tag_young_ages_only_for_a_policy_that_changes_them(team):
    corpus = team.corpus([Note("n", "She is a 45-year-old teacher.")])
    kept, redacted = (
        made(start_release(actor=team.manager, source=corpus, policy=PRESETS[name])) for name in ("hips", "redaction")
    )
    assert ("age" in kept.counts, "45" in notes_of(redacted)["n"].text) == (False, False)


def test_an_exported_key_gives_the_same_release_on_the_command_line_and_in_another_project(team, tmp_path):
    notes, api = [*ward_notes(4), note("alone", VISIT)], api_for(team.manager)
    release = release_of(team, team.corpus(notes))
    released = lines_of(api.get(team.url("api:download-release", release.id)))
    key, policy, source, out = (tmp_path / name for name in ("site.key", "policy.json", "in.jsonl", "out.jsonl"))
    key.write_bytes(b"".join(api.post(team.url("api:export-release-key"), {"password": PASSWORD})))
    assert Entry.objects.first().details["content"] == "key"
    policy.write_bytes(b"".join(client_for(team.manager).get(team.url("releases:policy-file", release.id))))
    rows = [{"id": n.id, "patient": n.patient, "text": n.text, "spans": [s.as_dict() for s in n.spans]} for n in notes]
    source.write_text("\n".join(map(json.dumps, rows)))
    call_command(
        "deidentify", source, "--from-spans", "--key-file", key, "--policy", policy, "--out", out, "--workers", 1
    )
    assert [json.loads(line) for line in out.read_text().splitlines()] == released

    other = Team(prefix="other-")
    upload = {"supply": "yes", "password": PASSWORD, "file": SimpleUploadedFile("site.key", key.read_bytes())}
    assert (
        release.key_fingerprint in client_for(other.manager).post(other.url("releases:key"), upload, follow=True).text
    )
    again = release_of(other, other.corpus(notes))
    assert lines_of(api_for(other.manager).get(other.url("api:download-release", again.id))) == released


def test_the_key_moves_only_with_the_password_and_guesses_lock_the_account(team, settings):
    client, url = client_for(team.manager), team.url("releases:key")
    assert "not your password" in client.post(url, {"password": "guess"}).text
    assert client.post(url, {"password": PASSWORD}).streaming
    for _ in range(settings.AXES_FAILURE_LIMIT):
        client.post(url, {"password": "guess"})
    assert client.post(url, {"password": PASSWORD}).status_code == 429


def test_a_lost_key_is_never_silently_replaced_and_only_itself_restores_it(team, site, tmp_path):
    corpus, api = team.corpus(ward_notes(1)), api_for(team.manager)
    release = release_of(team, corpus)
    path = next((site / "keys" / "releases").iterdir())
    stored, backup = path.read_bytes(), site_vault().read(path)
    assert json.loads(backup)["secret"].encode() not in stored
    path.unlink()
    job = start_release(actor=team.manager, source=corpus)
    job.refresh_from_db()
    assert "the key cannot be read" in job.error

    def supply(content):
        fields = {"password": PASSWORD, "file": SimpleUploadedFile("a.key", content)}
        return api.put(team.url("api:release-key"), fields, format="multipart").json()

    save_key(Key.generate(), tmp_path / "other.key")
    assert "a project keeps one" in supply((tmp_path / "other.key").read_bytes())["detail"]
    assert "not a whole ClinSynth key file" in supply(backup[:-40])["detail"]
    assert "is an encrypted or master key" in supply(stored)["detail"]
    assert supply(backup)["fingerprint"] == release.key_fingerprint
    assert notes_of(release_of(team, corpus))["n0"].text == notes_of(release)["n0"].text
