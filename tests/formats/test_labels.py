import pytest

from apps.audit.models import Entry as AuditEntry
from apps.corpora import labels
from tests.factories import api_for, client_for, note


def names(team):
    return list(team.project.labels.values_list("name", flat=True))


def url_of(team, name, route="api:label"):
    return team.url(route, team.project.labels.get(name=name).id)


def test_a_label_is_added_changed_and_removed_and_every_member_reads_it(team):
    api = api_for(team.manager)
    added = api.post(team.url("api:labels"), {"name": "WARD_BED", "kind": "identifier"}).json()
    assert (added["title"], added["key"]) == ("Ward bed", "h")
    api.patch(url_of(team, "WARD_BED"), {"name": "BED", "key": "Z", "colour": "teal", "kind": "location"})
    last = api_for(team.annotator).get(team.url("api:labels")).json()["results"][-1]
    assert last == {**added, "name": "BED", "key": "z", "colour": "teal", "kind": "location"}
    assert api.delete(url_of(team, "BED")).status_code == 204
    assert "BED" not in names(team)
    assert AuditEntry.objects.filter(action__startswith="label.").count() == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"key": "1"}, "already gives Patient name"),
        ({"key": "é"}, "one letter from a to z"),
        ({"key": "?"}, "one letter from a to z"),
        ({"name": "patient"}, "already has a label named PATIENT"),
        ({"name": "A\nB"}, "one line of text"),
        ({"colour": "#fff"}, "not a valid choice"),
        ({"kind": "pet"}, "not a valid choice"),
    ],
)
def test_a_bad_change_is_refused_with_its_reason(team, change, reason):
    before = list(team.project.labels.values())
    response = api_for(team.manager).patch(url_of(team, "FAX"), change)
    assert (response.status_code, reason in response.text) == (400, True)
    assert list(team.project.labels.values()) == before


def test_a_label_in_use_keeps_its_name_and_says_why_but_its_looks_can_change(team, monkeypatch):
    team.corpus([note("a", "[Lee](DOCTOR)")])
    monkeypatch.setattr(labels, "_USES", list(labels._USES))

    @labels.label_use
    def open_annotations(project):
        return ["DOCTOR", "FAX"]

    api = api_for(team.manager)
    assert "used by spans and open annotations, so it cannot be removed" in api.delete(url_of(team, "DOCTOR")).text
    assert "used by open annotations, so its stored name" in api.patch(url_of(team, "FAX"), {"name": "F"}).text
    form = {"name": "DOCTOR", "title": "Clinician", "kind": "other_name", "colour": "grey", "key": ""}
    assert client_for(team.manager).post(url_of(team, "DOCTOR", "formats:label"), form).status_code == 302
    assert team.project.labels.filter(**form).exists()


def test_no_label_goes_while_a_job_may_be_writing_it(team):
    team.project.jobs.create(created_by=team.manager, kind="import", state="running")
    assert "Wait until" in api_for(team.manager).delete(url_of(team, "FAX")).text


def test_labels_are_reordered_by_page_and_by_api(team):
    first, second, third, *rest = names(team)
    for name, to in ((first, "up"), (third, "up"), (first, "down")):
        client_for(team.manager).post(url_of(team, name, "formats:move-label"), {"to": to})
    assert names(team) == [third, first, second, *rest]
    order, api = list(team.project.labels.values_list("id", flat=True))[::-1], api_for(team.manager)
    assert api.put(team.url("api:label-order"), {"order": order[1:]}).status_code == 400
    assert api.put(team.url("api:label-order"), {"order": order}).status_code == 204
    assert names(team)[::-1] == [third, first, second, *rest]
