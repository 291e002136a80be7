from apps.lab.models import Experiment
from apps.lab.plans import Contender, Plan
from apps.lab.services import start_experiment
from tests.factories import finished
from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    plan = Plan(world.layer, [Contender.of("rules"), Contender.of(tagger=world.tagger)])
    finished(start_experiment(actor=world.team.manager, plan=plan))
    project, experiment = world.project, Experiment.objects.get()
    analysis, other = (one.id for one in experiment.analyses.all())
    pair = f"?first={analysis}&second={other}"
    return [
        route("lab:list", project, get=OVERSEERS),
        route("lab:new", project, get=MANAGER, post=MANAGER),
        route("lab:estimate", project, post=MANAGER),
        route("lab:paired-test", project, get=OVERSEERS, query=pair),
        route("lab:experiment", project, experiment.id, get=OVERSEERS),
        route("lab:experiment-table", project, experiment.id, "errors", get=MANAGER),
        route("lab:delete", project, experiment.id, post=MANAGER),
        route("lab:evaluation", project, world.evaluation.id, get=OVERSEERS),
        route("lab:analysis", project, analysis, get=OVERSEERS),
        route("lab:analysis-table", project, analysis, "confusion", get=MANAGER),
        route("lab:examples", project, analysis, "cell-0", get=OVERSEERS),
        route("api:experiments", project, get=OVERSEERS, post=MANAGER),
        route("api:estimate-experiment", project, post=MANAGER),
        route("api:experiment", project, experiment.id, get=OVERSEERS, delete=MANAGER),
        route("api:experiment-table", project, experiment.id, "terms", get=MANAGER),
        route("api:analyses", project, get=OVERSEERS),
        route("api:paired-test", project, get=OVERSEERS, query=pair),
        route("api:analysis", project, analysis, get=OVERSEERS),
        route("api:over-scrubbed-terms", project, analysis, get=OVERSEERS),
        route("api:examples", project, analysis, "cell-0", get=OVERSEERS),
        route("api:analysis-table", project, analysis, "summary", get=MANAGER),
    ]
