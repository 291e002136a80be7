from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    project, release, note = world.project, world.release.id, world.note.derived.get().uid
    return [
        route("releases:list", project, get=OVERSEERS),
        route("releases:new", project, get=MANAGER, post=MANAGER),
        route("releases:release", project, release, get=OVERSEERS),
        route("releases:compare", project, release, note, get=OVERSEERS),
        route("releases:download", project, release, get=MANAGER),
        route("releases:answer-key", project, release, get=MANAGER),
        route("api:releases", project, get=OVERSEERS, post=MANAGER),
        route("api:release", project, release, get=OVERSEERS),
        route("api:compare", project, release, note, get=OVERSEERS),
        route("api:download-release", project, release, get=MANAGER),
        route("api:answer-key", project, release, get=MANAGER),
    ]
