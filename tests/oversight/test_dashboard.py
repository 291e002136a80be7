"""The dashboard's pages and API."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.oversight.approvals.policies import change_tier
from apps.oversight.core.policy import Rule, Tier
from apps.oversight.evidence import gather, gather_all
from apps.oversight.views import risk
from apps.projects.models import Role
from apps.projects.services import add_member
from apps.readers.models import Phase
from tests.annotation.steps import draw, take
from tests.factories import api_for, client_for, ward_notes
from tests.oversight.approving import approved, asked
from tests.oversight.evidencing import fixed, linkage, parrot, release_with
from tests.readers.studies import Person, leaky_release, study_of
from tests.synthesis.steps import clinic_notes, trained, written


def allow(team, key, limit):
    tier = Tier(key, 30, frozenset({"release"}), {"leak_rate": Rule(True, limit)})
    change_tier(actor=team.officer, project=team.project, tier=tier, reason="For these tests.")


def test_dashboard_says_what_to_do_when_it_is_empty(team):
    team.corpus(ward_notes(1))
    assert "Make a release" in client_for(team.manager).get(team.url("oversight:dashboard")).text
    assert "once a manager makes them" in client_for(team.officer).get(team.url("oversight:dashboard")).text


def test_dashboard_lists_evidence_tiers_and_approvals_in_pages(team, monkeypatch):
    good, bad = release_with(team, leaks=0, name="<b>Good</b>"), release_with(team, leaks=9, name="Bad")
    allow(team, "partner", 0.4)
    approved(team, good.corpus, tier="partner")
    asked(team, bad.corpus)
    client = client_for(team.officer)
    page = client.get(team.url("oversight:dashboard"))
    rows = [([tier.key for tier in row.met], row.standings) for row in page.context["rows"]]
    assert rows == [([], [("waiting", 1)]), (["partner"], [("valid", 1)])]
    assert "&lt;b&gt;Good" in page.text
    assert "<b>Good" not in page.text + client.get(team.url("oversight:evidence", good.corpus_id)).text
    assert not client.get(team.url("oversight:dashboard") + "?kind=synthetic").context["rows"]
    monkeypatch.setattr(risk, "ROWS", 1)
    assert client.get(team.url("oversight:dashboard") + "?page=2").context["rows"][0].corpus == good.corpus

    first, second = api_for(team.officer).get(team.url("api:risks")).json()["results"]
    assert [tier["meets"] for tier in second["tiers"]] == [False, True, False]
    assert "the policy allows at most 40%" in first["tiers"][1]["obstacles"][0]
    assert first["evidence"][1]["figure"] == gather(bad.corpus)["leak_rate"].upper
    assert first["requests"][0]["standing"] == "waiting"


@pytest.mark.usefixtures("no_time_between_requests")
def test_dashboard_makes_as_many_queries_for_many_releases_as_for_few(team):
    generator, client = trained(team.corpus(clinic_notes())), client_for(team.officer)

    def queries_with_more(name):
        studied, attacked = leaky_release(team, name=name), release_with(team, notes=ward_notes(3))
        study = study_of(team, studied)
        Person(team, study, internal=study.corpora.all())
        study.readers.update(phase=Phase.DONE)
        parrot(attacked, 2, 10)
        linkage(attacked, 0.01)
        asked(team, fixed(team, attacked, "Orla Vennick").corpus)
        written(generator, 2)
        client.get(team.url("oversight:dashboard"))
        with CaptureQueriesContext(connection) as queries:
            rows = client.get(team.url("oversight:dashboard")).context["rows"]
        return len(queries), [row.corpus for row in rows]

    (few, _), (many, corpora) = queries_with_more("North"), queries_with_more("South")
    assert (few, len(corpora)) == (many, 8)
    assert gather_all(corpora) == {corpus.id: gather(corpus) for corpus in corpora}


def test_dashboard_compares_two_versions_and_calls_nothing_doubtful_better(team):
    first, api = release_with(team, leaks=3), api_for(team.officer)
    second, other = fixed(team, first, "Orla Vennick"), release_with(team, leaks=1)

    def change(one, another):
        query = {"first": one.corpus_id, "second": another.corpus_id}
        return api.get(team.url("api:risk-comparison"), query).json()["changes"]["leak_rate"]

    assert [change(first, other), change(other, first), change(first, second)] == ["better", "worse", "unknown"]
    client, url = client_for(team.officer), team.url("oversight:compare")
    assert (
        f"first={first.corpus_id}&amp;second={second.corpus_id}"
        in client.get(team.url("oversight:evidence", second.corpus_id)).text
    )
    page = client.get(url, {"first": first.corpus_id, "second": second.corpus_id})
    assert ("Identifiers replaced", "37", "38") in page.context["making"]
    assert all(words in page.text for words in ("3 of 10", "2 of 10", "Cannot be said"))
    assert "two different" in client.get(url, {"first": first.corpus_id, "second": first.corpus_id}).text
    assert "valid" in client.get(url, {"first": "x", "second": first.source_id}).context["form"].errors["first"][0]


def test_dashboard_hides_the_evidence_from_a_manager_who_has_yet_to_annotate_or_read(team):
    annotated, studied, other = release_with(team), leaky_release(team), release_with(team)
    add_member(actor=None, project=team.project, user=team.manager, role=Role.ANNOTATOR)
    take(team, team.manager, draw(team, annotated.source, size=1))
    Person(team, study_of(team, studied), team.manager, admitted=True)
    client, api = client_for(team.manager), api_for(team.manager)
    rows = client.get(team.url("oversight:dashboard")).context["rows"]
    assert [row.corpus for row in rows if row.dossier] == [other.corpus]
    for corpus in (annotated.corpus, studied.corpus):
        assert "had a real identifier" not in client.get(team.url("oversight:evidence", corpus.id)).text
        answer = api.get(team.url("api:risk", corpus.id)).json()
        assert (answer["hidden"], answer["evidence"], answer["tiers"]) == (True, [], [])
        both, request = f"?first={other.corpus_id}&second={corpus.id}", asked(team, corpus)
        refused = [
            *(client.get(team.url(f"oversight:report{to}", corpus.id)) for to in ("", "-pdf", "-html")),
            client.get(team.url("oversight:request-report", request.id)),
            client.get(team.url("oversight:compare") + both),
            api.get(team.url("api:risk-comparison") + both),
        ]
        assert {one.status_code for one in refused} == {403}
    assert (
        "had a real identifier" in client_for(team.officer).get(team.url("oversight:evidence", studied.corpus_id)).text
    )
