from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    project, job = world.project, world.job.id
    return [
        route("jobs:list", project, get=OVERSEERS),
        route("jobs:running", project, get=OVERSEERS),
        route("jobs:job", project, job, get=OVERSEERS),
        route("jobs:progress", project, job, get=OVERSEERS),
        route("jobs:cancel", project, job, post=MANAGER),
        route("api:jobs", project, get=OVERSEERS, shows_notes_to=()),
        route("api:job", project, job, get=OVERSEERS),
        route("api:cancel-job", project, job, post=MANAGER),
    ]
