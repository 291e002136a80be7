import csv
import io
import json
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import escape

from apps.base.core.errors import ClinSynthError
from apps.comparison import measuring, services
from apps.comparison.board import Board
from apps.comparison.core.audit import Audit
from apps.comparison.core.groups import QUICK, QUICK_LEAKAGE
from apps.comparison.core.options import Options
from apps.comparison.core.results import Figure, Result
from apps.comparison.evidence import measures_of_all
from apps.comparison.models import Measurement
from apps.corpora import access as corpora_access
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus, Layer, Protection
from apps.corpora.services import delete_corpus
from apps.corpora.storing import new_entry, store_notes
from apps.corpora.summaries import summarise_corpus, summarise_layer
from apps.demo import comparison_steps
from apps.formats.core.writing import write_notes
from apps.releases.services import start_release
from apps.taggers.services import start_training
from tests.comparison.core.notes import renamed
from tests.comparison.steps import clinic, column_of, compared, notes, synthetic
from tests.comparison.trials import small_grid, stored_trial
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.oversight.approving import approved
from tests.synthesis.steps import trained, written


def measures_of(corpus):
    return measures_of_all([corpus])[corpus.id]


@pytest.fixture
def sides(team):
    return team.corpus(notes("real"), "Real notes"), team.corpus(notes("held"), "Held-out notes")


def page(team, comparison, **query):
    return client_for(team.manager).get(comparison.get_absolute_url(), query).text


def rows_of(response):
    return list(csv.DictReader(io.StringIO(b"".join(response).decode("utf-8-sig"))))


def test_the_page_the_api_the_csv_and_the_command_give_the_same_figures(team, sides, tmp_path, capsys):
    corpus, api = synthetic(team, notes("made", 26)), api_for(team.manager)
    body = {"real": sides[0].id, "holdout": sides[1].id, "corpora": [corpus.id], "label_field": "ward"}
    found = api.get(api.post(team.url("api:comparisons"), body, format="json")["Location"]).json()
    assert found["comparison"]["options"]["most_notes"] == 26
    assert not found["is_running"]

    paths = [tmp_path / f"{side}.jsonl" for side in ("real", "made", "held")]
    for path, count in zip(paths, (30, 26, 30), strict=True):
        write_notes(notes(path.stem, count), "jsonl", path)
    call_command("compare", *paths[:2], "--holdout", paths[2], "--label", "ward", "--most-notes", "26", "--json")
    printed, (own,) = json.loads(capsys.readouterr().out), found["corpora"]
    assert own["headlines"] == {name: printed[name] for name in ("tstr", "mauve", "ac1")}
    assert own["headlines"]["tstr"] > 0.8
    for group in QUICK:
        for part in ("figures", "tables", "reason"):
            assert own["groups"][group]["result"][part] == printed["groups"][group][part], group

    comparison, client = team.project.comparisons.get(), client_for(team.officer)
    for group in QUICK:
        shown = client.get(comparison.get_absolute_url(), {"group": group}).text
        assert all(escape(figure["sentence"]) in shown for figure in printed["groups"][group]["figures"])
    tables = {one["name"]: one for one in found["tables"] if not one["confidential"]}
    sent = {name: rows_of(client.get(team.url("comparison:table", comparison.id, name))) for name in tables}
    assert {"summary", "figures", "grid", "crossed", "lengths"} <= sent.keys()
    assert float(next(row for row in sent["figures"] if row["Measure"] == "mauve")["Value"]) == printed["mauve"]


def test_a_copy_is_flagged_with_its_pairs_and_cannot_be_buried(team, sides):
    copy, fresh = synthetic(team, renamed(notes("real")), "Copy"), synthetic(team, notes("made"), "Fresh")
    comparison = compared(team, [copy, fresh], *sides)
    assert [column.contender.standing for column in Board(comparison).columns] == ["flagged", "unprotected"]
    longest = max(notes("real"), key=lambda one: len(one.text.split())).text
    assert page(team, comparison, corpus=copy.id).count(f"<mark>{longest[:-1]}</mark>") == 2
    assert [finding.result.flagged for finding in measures_of(copy).of("copying")] == [True]
    with pytest.raises(ClinSynthError, match="signs of leakage in “Copy”"):
        services.delete_comparison(actor=team.manager, comparison=comparison)

    finished(delete_corpus(actor=team.manager, corpus=copy))
    assert "Copy" not in [column.name for column in Board(comparison).columns]
    services.delete_comparison(actor=team.manager, comparison=comparison)
    assert not Measurement.objects.exists()


def test_a_release_copies_by_design_but_its_leaks_are_findings(team):
    real = [
        note(
            one.id,
            f"{one.text} Seen by Dr. [Quillford](DOCTOR). Code [zq{chr(97 + at % 26)}{chr(97 + at // 26)}kkel](MRN).",
            one.patient,
        )
        for at, one in enumerate(notes("real"))
    ]
    source = team.corpus(real)
    finished(start_release(actor=team.manager, source=source))
    release = team.project.releases.get().corpus
    comparison = compared(team, [release], source, team.corpus(notes("held")), label="")
    assert column_of(comparison, release).results["copying"].flagged
    assert column_of(comparison, release).contender.standing == "release"
    assert "That is expected, and no finding." in page(team, comparison)
    assert measures_of(release).findings[0].expected

    services.start_measuring(actor=team.manager, comparison=comparison, groups=["identifiers"])
    assert "Identifiers of one patient" in column_of(comparison, release).contender.flags
    assert "kkel" in page(team, comparison, group="identifiers")
    assert "kkel" not in json.dumps(list(Measurement.objects.values_list("figures", "places")))


def test_what_a_generator_saw_is_not_held_out_and_leaks_are_sought_where_it_learnt(team, sides):
    real, held = sides
    corpus = written(trained(held), 20)
    refused = column_of(compared(team, [corpus], real, held, ["copying", "mauve"]), corpus)
    assert "its generator learnt from 30 of the 30" in refused.refusal
    assert not any(result.figures for result in refused.results.values())

    other = team.corpus(notes("other", 25))
    comparison = compared(team, [corpus], other, real, ["copying", "mauve"])
    assert "against all 30 training notes" in column_of(comparison, corpus).results["copying"].notices[0]
    assert [finding.of_own_notes for finding in measures_of(corpus).findings[:2]] == [False, True]


def test_notes_from_elsewhere_are_not_taken_to_be_apart_from_a_held_out_share(team):
    real, imported = clinic(team), team.corpus(notes("made"), "Imported")
    by_share = compared(team, [imported, real], real, held_out_share=0.4)
    assert "held-out patients overlap its training set" in column_of(by_share, imported).cautions[0]
    assert not column_of(by_share, real).cautions
    assert not column_of(compared(team, [imported], real, team.corpus(notes("held"))), imported).cautions


def test_a_canary_that_came_back_or_a_refuted_epsilon_keeps_a_corpus_from_being_clear(team, sides):
    generator = trained(sides[0])
    corpus = written(generator, 20)
    comparison = compared(team, [corpus], *sides, groups=["copying"])
    stored_trial(sides[1], small_grid(counts=[20]), found=5)
    assert not column_of(comparison, corpus).trial_flags

    stored_trial(sides[0], small_grid(counts=[20]), found=9)
    stored_trial(sides[1], Audit(replace(generator.plan, epsilon=1)), found=3)
    contender = column_of(comparison, corpus).contender
    assert contender.standing == "flagged"
    assert contender.flags[-2:] == ["A canary came back", "An audit refuted its engine's ε"]
    assert "A canary came back" in page(team, comparison)


@pytest.mark.parametrize("group", ["perplexity", "likelihood"])
def test_the_reference_model_is_sought_among_the_sites_models(team, sides, monkeypatch, group):
    given = []
    monkeypatch.setattr(measuring, "located", lambda model, option: f"/models/{model}")
    monkeypatch.setattr(measuring, "measure", lambda _, own, progress: given.append(own.options) or Result(reason="x"))
    compared(team, [synthetic(team, notes("made"))], *sides, groups=[group])
    assert [options.reference_model for options in given] == [f"/models/{Options().reference_model}"]


def test_too_few_notes_and_a_missing_label_get_a_message(team, sides):
    few = synthetic(team, notes("few", 5), "Few")
    bare = synthetic(team, [replace(one, meta={}) for one in notes("bare")], "Bare")
    comparison = compared(team, [few, bare], *sides, groups=["copying", "documents"])
    assert comparison.options.most_notes == 30
    shown = page(team, comparison, group="documents")
    assert "there are too few synthetic notes: 5" in shown
    assert "the label ward is missing from the synthetic notes" in shown


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"holdout": "overlapping"}, "patients overlap the training set, with 30 in both"),
        ({"holdout": "real"}, "the real notes themselves"),
        ({"label_field": "wrad"}, "no metadata field of that name"),
        ({"encoder": "../models"}, "No other path on the server"),
    ],
)
def test_the_form_refuses_what_could_give_no_figure(team, sides, changes, says):
    overlapping = team.corpus([replace(one, text=f"{one.text} Again.") for one in notes("real")])
    named, client = {"real": sides[0].id, "overlapping": overlapping.id}, client_for(team.manager)
    form = client.get(team.url("comparison:new")).context["form"]
    usual = {field.name: field.value() for field in form if field.value() is not None}
    usual |= {"corpora": [sides[1].id], "real": sides[0].id, "share": 0}
    response = client.post(team.url("comparison:new"), usual | {k: named.get(v, v) for k, v in changes.items()})
    assert says in response.text
    assert not team.project.comparisons.exists()


def test_a_changed_corpus_makes_its_figures_stale_and_a_flag_that_goes_is_remembered(team, sides):
    copy, fresh = synthetic(team, [*notes("made", 29), *renamed(notes("real", 1))], "Copy"), synthetic(team, notes("x"))
    comparison = compared(team, [copy, fresh], *sides)
    kept = column_of(comparison, fresh).measurements["copying"]
    copy.notes.filter(external_id="s0").delete()
    store_notes(None, copy, [Note("late", "Another note altogether.")])
    summarise_corpus(copy, None)
    copy.save()
    assert measures_of(copy).findings[0].staleness == ("The corpus “Copy” has changed since.",)
    assert column_of(comparison, copy).contender.standing == "flagged"

    client_for(team.manager).post(team.url("comparison:measure", comparison.id), {"groups": ["copying"]})
    assert not measures_of(copy).findings[0].staleness
    assert "it was flagged for: copied notes; whole notes copied" in page(team, comparison)
    assert column_of(comparison, fresh).measurements["copying"] == kept


def test_figures_stay_when_a_later_group_fails_and_the_failed_one_is_tried_again(team, sides, monkeypatch):
    corpus, measure = synthetic(team, notes("made")), measuring.measure

    def failing(error):
        def fail(name, *rest):
            if name == "words":
                raise error
            return measure(name, *rest)

        monkeypatch.setattr(measuring, "measure", fail)

    failing(MemoryError())
    comparison = compared(team, [corpus], *sides, groups=["copying", "words"])
    assert list(column_of(comparison, corpus).results) == ["copying"]
    assert "ran out of memory" in page(team, comparison)
    failing(ClinSynthError("the model is missing"))
    services.start_measuring(actor=team.manager, comparison=comparison, groups=["words"])
    assert "No figures: the model is missing." in page(team, comparison, group="words")
    monkeypatch.setattr(measuring, "measure", measure)
    services.start_measuring(actor=team.manager, comparison=comparison, groups=["words"])
    assert column_of(comparison, corpus).figure("words", "bleu_1").value > 0.5


def test_words_are_stored_as_places_and_leave_only_as_originals_and_never_sealed(team, sides, monkeypatch):
    made = [replace(one, text=f"{one.text} Zygote zygote.") for one in notes("made")]
    corpora = [synthetic(team, made, "=Open"), synthetic(team, made, "Closed", Protection.SEALED)]
    comparison, client = compared(team, corpora, *sides, groups=["copying", "words"]), client_for(team.manager)
    assert "zygote" not in json.dumps(list(Measurement.objects.values_list("figures", "places"))).lower()
    assert "<td>zygote</td>" in page(team, comparison, group="words")

    def table(name):
        return client.get(team.url("comparison:table", comparison.id, name))

    def quotations(corpus):
        return api_for(team.manager).get(team.url("api:comparison-quotations", comparison.id, corpus.id, "words"))

    assert team.officer  # From whose appointment on, notes leave only under an approval.
    assert {row["Corpus"] for row in rows_of(table("figures"))} == {"'=Open", "Closed"}
    assert (table("over_used").status_code, quotations(corpora[0]).status_code) == (400, 400)
    approved(team, comparison, content="originals")
    for name in ("over_used", "every_word", "pairs"):
        assert {row["Corpus"] for row in rows_of(table(name))} == {"'=Open"}
    assert quotations(corpora[0]).json()["tables"][0]["rows"][0][:3] == ["zygote", 60, 0]
    assert "sealed" in quotations(corpora[1]).json()["detail"]

    blind = sides[0].notes.earliest("pk").pk
    monkeypatch.setattr(corpora_access, "_BLINDERS", [lambda access: sides[0].notes.filter(pk=blind).values("pk")])
    assert "zygote" not in page(team, comparison, group="words")
    assert (table("pairs").status_code, quotations(corpora[0]).status_code) == (403, 403)


def test_a_patient_who_opted_out_is_no_longer_quoted(team, sides):
    copy = synthetic(team, renamed(notes("real")))
    comparison = compared(team, [copy], *sides)
    assert "<mark>" in page(team, comparison)
    sides[0].notes.update(withheld_at=timezone.now())
    assert "<mark>" not in page(team, comparison)


@pytest.mark.usefixtures("no_time_between_requests")
def test_more_corpora_take_no_more_queries(team, sides):
    corpora = [synthetic(team, notes(f"made{at}", 20), "Same name") for at in range(3)]
    comparison, client, api = compared(team, corpora[:1], *sides), client_for(team.officer), api_for(team.officer)

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(comparison.get_absolute_url(), {"group": "crossed"})
            api.get(team.url("api:comparison", comparison.id))
            measures_of(Corpus.objects.get(id=corpora[0].id))
        return len(made)

    queries()
    before = queries()
    services.enter(comparison, corpora)
    services.start_measuring(actor=team.manager, comparison=comparison, groups=["copying"])
    assert queries() == before
    assert [column.name for column in Board(comparison).columns] == ["Same name", "Same name (2)", "Same name (3)"]


def test_a_tagger_learns_from_what_the_projects_tagger_finds_and_is_scored_on_real_gold(team):
    real, held = team.corpus(ward_notes(20)), team.corpus(ward_notes(20, 20))
    corpus = synthetic(team, renamed(ward_notes(20, 40)))
    given = {"project": team.project, "layers": [real.layers.get()], "settings": {"folds": 0, "defence": "off"}}
    finished(start_training(actor=team.manager, engine="crf", **given))
    tagger = team.project.taggers.get()
    comparison = compared(team, [corpus], real, held, ["entities"], tagger=tagger)
    assert column_of(comparison, corpus).figure("entities", "entity_mix").value > 0.9
    assert "Measure them" in page(team, comparison, group="tagger")
    client_for(team.manager).post(team.url("comparison:measure", comparison.id), {"groups": ["tagger"]})
    assert column_of(comparison, corpus).figure("tagger", "tagger_f1").value > 0.9
    assert "Strict F1 by kind" in page(team, comparison, group="tagger")

    turned = column_of(compared(team, [corpus], held, real, ["tagger"], tagger=tagger), corpus)
    assert "overlap the chosen tagger's training set, with 20 in both" in turned.results["tagger"].reason


def test_the_demos_step_leaves_one_comparison_however_often_it_runs(team, sides):
    corpus = synthetic(team, notes("made"))
    assert "Compare what could be shared" in client_for(team.manager).get(team.url("projects:overview")).text
    (comparison,) = {comparison_steps.play(*sides, [corpus]) for _ in range(2)}
    assert "Utility against ε" in page(team, comparison)


def test_a_search_that_failed_or_a_flag_in_another_comparison_keeps_a_corpus_from_being_clear(team, sides, monkeypatch):
    corpus, results = written(trained(sides[0]), 20), {"copying": Result((Figure("copied", "Copied", value=0),))}

    def measure(name, *_):
        if name not in results:
            raise ClinSynthError("out of memory")
        return results[name]

    monkeypatch.setattr(measuring, "measure", measure)
    comparison = compared(team, [corpus], *sides, groups=QUICK_LEAKAGE)
    assert column_of(comparison, corpus).contender.standing == "unmeasured"
    results |= {"identifiers": Result(), "membership": Result()}
    services.start_measuring(actor=team.manager, comparison=comparison, groups=QUICK_LEAKAGE)
    assert column_of(comparison, corpus).contender.standing == "clear"

    results["membership"] = Result((Figure("membership_auc", "Membership", value=0.9, flagged=True),))
    other = compared(team, [corpus], *sides, groups=["membership"])
    assert column_of(other, corpus).contender.flags == ["Membership"]
    assert column_of(comparison, corpus).contender.flags == ["Membership, in another comparison"]


def test_identifiers_are_sought_from_each_notes_own_newest_gold(team):
    names = ["Zed Quillford", "Ana Vantongeren", "Bed Rest"]
    real = team.corpus([*notes("real"), *(note(name, f"[{name}](PATIENT) came.", name) for name in names)])
    rows = {row.external_id: row for row in real.notes.all()}

    def freeze(name, spans):
        layer = real.layers.create(name="Gold", origin=Layer.Origin.GOLD, created_by=team.manager)
        new_entry(None, layer, rows[name], spans).save()
        summarise_layer(layer, None)
        layer.save()

    freeze("Bed Rest", ())
    freeze("real-0", ())
    made = synthetic(team, [*notes("made", 17), *(Note(name, f"So {name} went.") for name in names)])
    comparison = compared(team, [made], real, groups=["identifiers"])
    assert column_of(comparison, made).figure("identifiers", "direct_identifiers").value == 2 / 20
    real.layers.filter(origin=Layer.Origin.IMPORTED).update(fingerprint="changed")
    assert column_of(comparison, made).staleness["identifiers"]
