from tests.oversight.sampling import audited
from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    project, release = world.project, world.release.id
    sample = audited(world.team, world.release, 1).id
    return [
        route("oversight:audit", project, release, get=OVERSEERS),
        route("oversight:new-sample", project, release, get=MANAGER, post=MANAGER),
        route("oversight:sample", project, sample, get=OVERSEERS),
        route("oversight:train-on-sample", project, sample, post=MANAGER),
        route("oversight:fix-from-sample", project, sample, post=MANAGER),
        route("api:release-audit", project, release, get=OVERSEERS, post=MANAGER),
        route("api:sample-cost", project, release, post=MANAGER),
        route("api:audit-samples", project, get=OVERSEERS),
        route("api:audit-sample", project, sample, get=OVERSEERS),
        route("api:sample-leaks", project, sample, get=OVERSEERS),
        route("api:spend-sample", project, sample, post=MANAGER),
        route("api:checklist", project, get=MANAGER),
    ]
