"""A manager's side of a “real or synthetic?” study: setting it up, and its results."""

import csv
import io
import math

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.base.core.errors import ClinSynthError
from apps.corpora.services import delete_corpus
from tests.factories import api_for, client_for
from tests.readers.lineups import WARDS, answer_all, begun, lineup_of, release_of, synthetic_of
from tests.synthesis.steps import trained, written


def test_a_study_is_set_up_and_staffed_through_the_api(team):
    release, corpus, api = release_of(team), synthetic_of(team), api_for(team.manager)
    body = {"release": release.id, "corpora": [corpus.id], "pairs": 4, "label_field": "ward"}

    def refusal(**changes):
        answer = api.post(team.url("api:lineups"), body | changes)
        assert answer.status_code == 400
        return answer.content.decode()

    assert "Only 8 notes of “Made” found a real partner" in refusal(pairs=9)
    assert "has a value for floor" in refusal(label_field="floor")
    assert "synthetic corpora, each once" in refusal(corpora=[release.source_id])
    assert "synthetic corpora, each once" in refusal(corpora=[corpus.id] * 2)
    assert "release" in refusal(release=release.source_id)
    assert not team.project.studies.exists()
    made = api.post(team.url("api:lineups"), body).json()
    assert (made["pairs"], made["corpora"], made["warnings"]) == (4, [str(corpus.id)], [])
    assert api.get(team.url("api:studies")).json()["results"] == []
    invited = api.post(team.url("api:judges", made["id"]), {"invitee": "Dr. Ames", "internal": True}).json()
    assert (invited["name"], invited["state"], invited["notes"]) == ("Dr. Ames", "Invited", 8)
    assert invited["link"].startswith("http")
    assert api.post(team.url("api:withdraw-judge", made["id"], invited["id"])).status_code == 204
    assert api.get(team.url("api:judges", made["id"])).json() == []
    with pytest.raises(ClinSynthError, match="real or synthetic"):
        delete_corpus(actor=team.manager, corpus=corpus)
    assert api.patch(team.url("api:lineup", made["id"]), {"closed": True}).json()["closed_at"]
    assert api.delete(team.url("api:lineup", made["id"])).status_code == 204
    assert not team.project.studies.exists()


def test_a_generator_gives_the_label_and_says_who_may_see_its_notes(team):
    release = release_of(team)
    labelled = {"label_field": "ward", "label_values": WARDS}
    of_originals = written(trained(release.source, math.inf, **labelled), 8)
    lineup = lineup_of(team, release, [of_originals], 2, label_field="").lineup
    assert (lineup.label_field, lineup.internal_only) == ("ward", True)
    assert all(pair.synthetic.meta["ward"] == pair.real.source.meta["ward"] for pair in lineup.pairs.all())
    assert "lists of terms" in lineup.cautions[0]
    of_a_release = written(trained(release.corpus, math.inf), 8)
    assert not lineup_of(team, release, [of_a_release], 2, label_field="").lineup.internal_only


@pytest.mark.usefixtures("no_time_between_requests")
def test_results_follow_the_answers_on_the_page_in_the_api_and_as_csv(team):
    poor, good = synthetic_of(team, "=Poor <b>"), synthetic_of(team, "Good", start=200)
    study = lineup_of(team, release_of(team, 20), [poor, good], 8)
    officer, api = client_for(team.officer), api_for(team.officer)
    pages = [team.url("readers:lineup-results", study.id), f"{team.url('readers:judged')}?corpus={poor.id}&corpus=x"]

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert [officer.get(page).status_code for page in pages] == [200, 200]
        return len(made)

    def is_right(pair, is_real):
        """Every note of the good corpus passes for real."""
        return is_real or pair.source == poor

    assert "No judge has handed in yet" in officer.get(pages[0]).text
    answer_all(begun(team, study), is_right)
    few = queries()
    for _ in range(2):
        answer_all(begun(team, study), is_right)
    answer_all(begun(team, study), lambda *_: False, hand_in=False)
    assert queries() == few

    found = api.get(team.url("api:lineup-results", study.id)).json()
    overall, (first, second) = found["overall"]["summary"], found["by_corpus"]
    assert (overall["judges"], overall["accuracy"]["value"], overall["alpha"]["value"]) == (3, 0.75, 1)
    assert [(one["real"], one["synthetic"]) for one in overall["ratings"]] == [(5, 2), (4, 3)]
    assert [one["summary"]["synthetic_called_real"]["value"] for one in (first, second)] == [0, 1]
    assert "They can tell" in first["sentence"]
    assert "does not show" in second["sentence"]
    assert [one["adjusted_p"] for one in found["judges"]] == [*[pytest.approx(3 * 2 / 256)] * 3, None]
    assert [one["finding"] for one in found["judges"]][2:] == ["Better than chance", "Not finished"]
    assert [(one["confidence"], one["accuracy"]) for one in found["calibration"]] == [(1, 0), (3, 1)]
    assert (found["pairs"][0]["corpus"], found["pairs"][0]["synthetic_called_real"]) == (str(good.id), 3)
    assert found["warnings"] == ["Left out of the summaries for not having handed in: 1 judge."]

    fragment = officer.get(pages[1]).text
    assert "They can tell" in fragment
    assert "Poor &lt;b&gt;" in fragment
    assert "Good" not in fragment
    assert "Nobody has been asked" in officer.get(team.url("readers:judged")).text

    def table(name):
        content = b"".join(officer.get(team.url("readers:lineup-table", study.id, name))).decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(content)))

    summaries = [(row["corpus"], row["accuracy"]) for row in table("summaries")]
    assert summaries == [("'=Poor <b>", "1.0"), ("Good", "0.5"), ("All corpora", "0.75")]
    assert [row["right"] for row in table("judges")] == ["24", "24", "24", "0"]
    assert sum(row["is_real"] == row["called_real"] for row in table("answers")) == 72
