from apps.comparison import services
from apps.comparison.core.results import Figure, Pair, Place, Result
from apps.comparison.models import Measurement, Sweep
from apps.corpora.models import Provenance
from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    comparison = services.create(world.team.manager, services.Terms(world.corpus, most_notes=20), "Compared", [])
    services.enter(comparison, [world.corpus])
    Sweep.objects.create(comparison=comparison, count=20, sealed=False)
    place = Place(str(world.note.id), 0, len(world.note.text))
    result = Result((Figure("copied", "Copied notes", value=1.0),), pairs=(Pair("run", place, place, "A run."),))
    Measurement.objects.create(
        comparison=comparison,
        candidate=comparison.candidates.get(),
        group="copying",
        figures=result.as_dict(),
        places=result.confidential_dict(),
        provenance=Provenance.objects.create(method="comparison.copying", version=1),
    )
    project, one = world.project, comparison.id
    return [
        route("comparison:list", project, get=OVERSEERS),
        route("comparison:new", project, get=MANAGER, post=MANAGER),
        route("comparison:new-sweep", project, get=MANAGER, post=MANAGER),
        route("comparison:estimate-sweep", project, post=MANAGER),
        route("comparison:comparison", project, one, get=OVERSEERS),
        route("comparison:progress", project, one, get=OVERSEERS),
        route("comparison:measure", project, one, post=MANAGER),
        route("comparison:add", project, one, get=MANAGER, post=MANAGER),
        route("comparison:delete", project, one, post=MANAGER),
        route("comparison:stop", project, one, post=MANAGER),
        route("comparison:resume", project, one, post=MANAGER),
        route("comparison:table", project, one, "figures", get=OVERSEERS),
        route("comparison:table", project, one, "pairs", get=MANAGER),
        route("api:comparisons", project, get=OVERSEERS, post=MANAGER),
        route("api:comparison", project, one, get=OVERSEERS, delete=MANAGER),
        route("api:compared-corpora", project, one, post=MANAGER),
        route("api:comparison-quotations", project, one, world.corpus.id, "copying", get=MANAGER),
        route("api:measure-comparison", project, one, post=MANAGER),
        route("api:comparison-table", project, one, "figures", get=OVERSEERS),
        route("api:stop-sweep", project, one, post=MANAGER),
        route("api:resume-sweep", project, one, post=MANAGER),
        route("api:sweeps", project, post=MANAGER),
        route("api:estimate-sweep", project, post=MANAGER),
    ]
