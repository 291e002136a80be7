from apps.annotation.models import Miss
from apps.annotation.services.gold import freeze
from apps.annotation.services.guidelines import edit_guidelines
from apps.annotation.services.questions import ask
from tests.annotation.steps import draw, finish, take
from tests.factories import note
from tests.routes import MANAGER, OVERSEERS, SECRET, route

ANNOTATOR, ADJUDICATOR = frozenset({"annotator"}), frozenset({"adjudicator"})
CURATORS, REVIEWERS = MANAGER | ADJUDICATOR, OVERSEERS | ADJUDICATOR
GUIDED = REVIEWERS | ANNOTATOR


def routes(world):
    team, project = world.team, world.project
    corpus = team.corpus([note(f"{SECRET}-3", f"[{SECRET}](PATIENT) saw {SECRET}.", patient=f"{SECRET}-4")])
    batch = draw(team, corpus)
    work = finish(team.annotator, take(team, team.annotator), [(0, len(SECRET), "PATIENT")])
    draw(team, corpus, purpose="practice", answers=corpus.layers.get())
    practice = finish(team.annotator, take(team, team.annotator), []).id
    question = ask(actor=team.annotator, assignment=work, text=f"Is {SECRET} a name?", start=0, end=len(SECRET)).id
    version = freeze(actor=team.manager, corpus=corpus, purpose="training").id
    miss = Miss.objects.create(item=work.item, start=12, end=19, label="PATIENT", source="patient").id
    guide = edit_guidelines(actor=team.manager, project=team.project, based_on=0, general="Tag names.").number
    own, settling = {"shows_notes_to": ANNOTATOR}, {"shows_notes_to": ADJUDICATOR}
    asking = {"shows_notes_to": MANAGER | ANNOTATOR}
    return [
        route("annotation:work", project, get=ANNOTATOR, **own),
        route("annotation:start", project, batch.id, post=ANNOTATOR),
        route("annotation:annotate", project, work.id, get=ANNOTATOR),
        route("annotation:feedback", project, practice, get=ANNOTATOR, **own),
        route("annotation:adjudications", project, get=ADJUDICATOR, post=ADJUDICATOR),
        route("annotation:adjudicate", project, work.item_id, get=ADJUDICATOR),
        route("annotation:batches", project, get=REVIEWERS),
        route("annotation:new-batch", project, get=MANAGER, post=MANAGER),
        route("annotation:new-practice", project, get=MANAGER, post=MANAGER),
        route("annotation:batch", project, batch.id, get=OVERSEERS),
        route("annotation:reassign", project, batch.id, get=MANAGER, post=MANAGER),
        route("annotation:close", project, batch.id, post=MANAGER),
        route("annotation:delete", project, batch.id, post=MANAGER),
        route("annotation:questions", project, get=MANAGER),
        route("annotation:question", project, question, get=MANAGER, post=MANAGER),
        route("annotation:rounds", project, get=OVERSEERS, post=MANAGER),
        route("annotation:agreement", project, get=REVIEWERS),
        route("annotation:misses", project, get=CURATORS, post=CURATORS, shows_notes_to=CURATORS),
        route("annotation:search-progress", project, get=CURATORS),
        route("annotation:decide", project, miss, post=ADJUDICATOR),
        route("annotation:gold", project, get=REVIEWERS, post=CURATORS),
        route("annotation:version", project, version, get=REVIEWERS, shows_notes_to=REVIEWERS),
        route("annotation:guidelines", project, get=GUIDED),
        route("annotation:guideline-version", project, guide, get=GUIDED),
        route("annotation:edit-guidelines", project, get=MANAGER, post=MANAGER),
        route("annotation:restore-guidelines", project, guide, get=MANAGER, post=MANAGER),
        route("api:assignments", project, get=ANNOTATOR),
        route("api:own-progress", project, get=ANNOTATOR),
        route("api:next-assignment", project, post=ANNOTATOR, **own),
        route("api:assignment", project, work.id, get=ANNOTATOR, **own),
        route("api:assignment-changes", project, work.id, post=ANNOTATOR),
        route("api:assignment-mentions", project, work.id, get=ANNOTATOR, query="?start=0&end=7&label=PATIENT"),
        route("api:assignment-questions", project, work.id, post=ANNOTATOR),
        route("api:assignment-feedback", project, practice, get=ANNOTATOR),
        route("api:questions", project, get=MANAGER | ANNOTATOR, **asking),
        route("api:answer-question", project, question, post=MANAGER),
        route("api:batches", project, get=OVERSEERS, post=MANAGER),
        route("api:estimate-batch", project, post=MANAGER),
        route("api:batch", project, batch.id, get=OVERSEERS, delete=MANAGER),
        route("api:batch-notes", project, batch.id, get=OVERSEERS),
        route("api:reassign", project, batch.id, post=MANAGER),
        route("api:close-batch", project, batch.id, post=MANAGER),
        route("api:agreement", project, get=REVIEWERS),
        route("api:rounds", project, get=OVERSEERS, post=MANAGER, query=f"?corpus={corpus.id}"),
        route("api:adjudications", project, get=ADJUDICATOR),
        route("api:next-adjudication", project, post=ADJUDICATOR, **settling),
        route("api:adjudication", project, work.item_id, get=ADJUDICATOR, **settling),
        route("api:adjudication-changes", project, work.item_id, post=ADJUDICATOR),
        route("api:gold-versions", project, get=REVIEWERS, post=CURATORS),
        route("api:gold-version", project, version, get=REVIEWERS),
        route("api:gold-notes", project, version, get=REVIEWERS),
        route("api:misses", project, get=CURATORS, post=CURATORS, shows_notes_to=CURATORS),
        route("api:decide-miss", project, miss, post=ADJUDICATOR),
        route("api:guidelines", project, get=GUIDED, post=MANAGER),
        route("api:guideline-versions", project, get=GUIDED),
        route("api:guideline-version", project, guide, get=GUIDED),
    ]
