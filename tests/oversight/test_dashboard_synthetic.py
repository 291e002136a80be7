"""The evidence on synthetic notes."""

import math
from dataclasses import replace

from apps.comparison.core.options import Options
from apps.comparison.services import Terms, start_comparison
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.oversight.core.dossier import State
from apps.oversight.evidence import gather
from apps.oversight.evidence.overviews import overviews_of
from tests.comparison.trials import small_grid, stored_trial
from tests.factories import client_for
from tests.synthesis.steps import LABELLED, clinic_notes, limit, trained, written


def compare(team, corpus, real, holdout, groups):
    terms = Terms(real, holdout, options=Options(label_field="ward" if real.meta_fields else ""))
    return start_comparison(actor=team.manager, terms=terms, corpora=[corpus], groups=groups)


def test_dashboard_gives_epsilon_and_the_budget_left_and_offers_the_rest(team):
    corpus, client = written(trained(team.corpus(clinic_notes()), 3)), client_for(team.manager)
    dossier = gather(corpus)
    assert (dossier["epsilon"].state, dossier["epsilon"].figure) == (State.MEASURED, 3)
    assert dossier["leak_rate"].state == State.NOT_APPLICABLE
    for key in ("budget", "canaries", "audit", "copying", "membership", "utility"):
        assert (dossier[key].state, dossier[key].figure) == (State.MISSING, None)
        assert client.get(dossier[key].action.url).status_code == 200
    assert "Ask a privacy officer to set the budget" in client.get(team.url("oversight:evidence", corpus.id)).text
    limit(team, 10)
    assert (gather(corpus)["budget"].value, gather(corpus)["budget"].adverse) == (7, False)


def test_dashboard_passes_no_generator_without_a_guarantee_for_patients(team):
    source = team.corpus(clinic_notes())
    plain, sealed = written(trained(source, math.inf)), written(trained(source, 1, sealed=True))
    unnamed = written(trained(team.corpus([replace(one, patient=None) for one in clinic_notes()]), 1))
    assert (gather(plain)["epsilon"].adverse, gather(plain)["epsilon"].figure) == (True, None)
    assert gather(plain)["audit"].state == State.NOT_APPLICABLE
    assert gather(sealed)["epsilon"].adverse
    assert gather(unnamed)["epsilon"].state == State.BIASED
    assert [one.met for one in overviews_of(team.access(team.manager), [plain, sealed])] == [[], []]
    client = client_for(team.manager)
    assert "sealed run" in client.get(team.url("oversight:report-pdf", sealed.id)).text


def test_dashboard_shows_canaries_on_other_notes_as_that_and_keeps_one_that_came_back(team):
    source = team.corpus(clinic_notes())
    corpus = written(trained(source))
    stored_trial(team.corpus(clinic_notes(10, 100)), small_grid())
    assert gather(corpus)["canaries"].state == State.OTHER_DATA
    stored_trial(source, small_grid(), found=2)
    stored_trial(source, small_grid())
    item = gather(corpus)["canaries"]
    assert (item.state, item.value, item.adverse) == (State.MEASURED, 0.1, True)


def test_dashboard_takes_copying_and_utility_only_from_the_generators_own_notes(team):
    def visits(start):
        return [replace(one, text=f"{one.text} Visit {one.id}.") for one in clinic_notes(60, start)]

    source, holdout, unrelated = (team.corpus(visits(start)) for start in (0, 100, 200))
    corpus = written(trained(source, **LABELLED), 30)
    compare(team, corpus, unrelated, holdout, ["documents"])
    assert gather(corpus)["utility"].state == State.OTHER_DATA
    compare(team, corpus, source, holdout, ["copying", "documents", "membership"])
    dossier = gather(corpus)
    assert {dossier[key].state for key in ("copying", "utility", "membership")} == {State.MEASURED}
    assert (dossier["copying"].value, dossier["copying"].adverse) == (0, False)
    assert "not been searched for the patients' real names" in dossier["copying"].cautions[-1]
    assert dossier["utility"].figure == dossier["utility"].lower
    report = client_for(team.manager).get(team.url("oversight:report", corpus.id)).text
    assert all(words in report for words in ("ε = 8", "Outside the guarantee", "2 public values", "<svg"))


def test_dashboard_shows_copied_notes_as_harm(team):
    def long_notes(start):
        return [Note(f"n{n}", " ".join(f"w{n}x{at}" for at in range(20)), f"p{n}") for n in range(start, start + 20)]

    real, holdout, copy = (team.corpus(long_notes(start)) for start in (0, 100, 0))
    Corpus.objects.filter(id=copy.id).update(origin=Corpus.Origin.SYNTHETIC)
    copy.refresh_from_db()
    compare(team, copy, real, holdout, ["copying"])
    dossier = gather(copy)
    assert (dossier["copying"].value, dossier["copying"].adverse, dossier["epsilon"].state) == (1, True, State.MISSING)
