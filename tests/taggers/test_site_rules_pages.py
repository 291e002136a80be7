import json

from apps.audit.models import Entry
from apps.corpora.labels import uses_of_labels
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.models import Evaluation, Tagging
from apps.taggers.rule_sets import rule_set_of
from apps.taggers.services import start_evaluation, start_tagging
from tests.factories import api_for, client_for, finished, note

RULES = {"terms": {"name": ["the mayor"]}, "patterns": {}, "allowed": []}


def test_site_rules_are_used_and_what_was_made_without_them_is_out_of_date(team):
    corpus, api = team.corpus([note("n", "Seen with [the mayor](NAME).")]), api_for(team.manager)
    gold = corpus.layers.get()
    finished(start_evaluation(actor=team.manager, gold=gold, tagger=None))
    finished(start_tagging(actor=team.manager, corpus=corpus, tagger=None))
    saved = api.put(team.url("api:site-rules"), RULES).json()
    finished(start_evaluation(actor=team.manager, gold=gold, tagger=None))

    after, before = Evaluation.objects.all()
    assert (before.scores["leaks"], after.scores["strict"]["f1"]) == (1, 1)
    assert (before.warnings, after.warnings) == (["Out of date. The rule set “Site rules” has changed since."], [])
    assert Tagging.objects.get().staleness
    assert saved["fingerprint"] in [one["fingerprint"] for one in after.provenance.inputs]
    assert "site rules" in uses_of_labels(team.project)["NAME"]
    assert "mayor" not in json.dumps(list(Entry.objects.values_list("details")))
    downloaded = json.loads(b"".join(api.get(team.url("api:download-site-rules"))))
    assert SiteRules.from_dict(downloaded).fingerprint == saved["fingerprint"]


def test_a_bad_line_saves_nothing_and_loses_nothing(team):
    fields = {"terms.NAME": "the mayor", "patterns.MRN": "QX\\d+\r\n\r\n(QY"}
    page = client_for(team.manager).post(team.url("taggers:site-rules"), fields).text
    assert "Line 3 is not a valid pattern" in page
    assert "the mayor</textarea>" in page
    assert not rule_set_of(team.project).rules


def test_an_edit_does_not_overwrite_one_that_it_never_saw(team):
    api, url = api_for(team.manager), team.url("api:site-rules")
    opened = api.get(url).json()
    api.put(url, opened | RULES)
    assert "Somebody has changed" in api.put(url, opened | {"allowed": ["gout"]}).json()["detail"]
    assert rule_set_of(team.project).rules.terms == {"NAME": ("the mayor",)}


def test_a_label_must_be_the_projects(team):
    answer = api_for(team.manager).put(team.url("api:site-rules"), RULES | {"terms": {"WARD": ["4 West"]}})
    assert "no label WARD" in answer.json()["detail"]


def test_trying_rules_shows_what_they_add_and_spare_and_stores_nothing(team):
    rules, text = RULES | {"allowed": ["617-555-0142"]}, "Tell the mayor to call 617-555-0142."
    trial = api_for(team.officer).post(team.url("api:try-site-rules"), {"text": text, "rules": rules}).json()
    found = {name: [text[span["start"] : span["end"]] for span in spans] for name, spans in trial.items()}
    assert found == {"spans": ["the mayor"], "added": ["the mayor"], "spared": ["617-555-0142"]}
    assert not rule_set_of(team.project).rules
