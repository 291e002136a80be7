from tests.routes import MANAGER, OVERSEERS, route
from tests.synthesis.steps import trained, written


def routes(world):
    made = trained(world.corpus)
    project, generator, corpus = world.project, made.id, written(made, 1).id
    return [
        route("synthesis:list", project, get=OVERSEERS),
        route("synthesis:new", project, get=MANAGER, post=MANAGER),
        route("synthesis:estimate", project, post=MANAGER),
        route("synthesis:generator-of", project, corpus, get=OVERSEERS),
        route("synthesis:run", project, made.charge_id, get=OVERSEERS),
        route("synthesis:generator", project, generator, get=OVERSEERS, post=MANAGER),
        route("synthesis:progress", project, generator, get=OVERSEERS),
        route("synthesis:statement", project, generator, get=OVERSEERS),
        route("synthesis:cancel", project, generator, post=MANAGER),
        route("synthesis:delete", project, generator, post=MANAGER),
        route("api:generator-engines", project, get=OVERSEERS),
        route("api:generators", project, get=OVERSEERS, post=MANAGER),
        route("api:estimate-generator", project, post=MANAGER),
        route("api:generator", project, generator, get=OVERSEERS, delete=MANAGER),
        route("api:write-notes", project, generator, post=MANAGER),
    ]
