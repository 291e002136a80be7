from apps.comparison.core.audit import Audit
from apps.synthesis.core.plans import Plan
from apps.synthesis.models import Generator
from tests.comparison.trials import small_grid, stored_trial
from tests.routes import MANAGER, OVERSEERS, route
from tests.synthesis.steps import trained


def routes(world):
    project, generator = (
        world.project,
        (Generator.objects.filter(source=world.corpus).first() or trained(world.corpus)).id,
    )
    grid, audit = (stored_trial(world.corpus, design).id for design in (small_grid(), Audit(Plan("terms", 1))))
    found = [
        route("comparison:canaries", project, get=OVERSEERS),
        route("comparison:canaries-of", project, generator, get=OVERSEERS),
        route("comparison:trial", project, grid, get=OVERSEERS),
        route("comparison:trial-progress", project, grid, get=OVERSEERS),
        route("comparison:trial-table", project, grid, get=OVERSEERS),
        route("comparison:cancel-trial", project, grid, post=MANAGER),
        route("api:generator-canaries", project, generator, get=OVERSEERS),
    ]
    for kind, name, trial in (("grid", "canary-grid", grid), ("audit", "epsilon-audit", audit)):
        found += [
            route(f"comparison:new-{kind}", project, get=MANAGER, post=MANAGER),
            route(f"comparison:estimate-{kind}", project, post=MANAGER),
            route(f"api:{name}s", project, get=OVERSEERS, post=MANAGER),
            route(f"api:estimate-{name}", project, post=MANAGER),
            route(f"api:{name}", project, trial, get=OVERSEERS),
            route(f"api:{name}-table", project, trial, get=OVERSEERS),
        ]
    return found
