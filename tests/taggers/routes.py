from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    project, tagger, evaluation = world.project, world.tagger.id, world.evaluation.id
    return [
        route("taggers:list", project, get=OVERSEERS),
        route("taggers:train", project, get=MANAGER, post=MANAGER),
        route("taggers:tag", project, get=MANAGER, post=MANAGER),
        route("taggers:evaluate", project, get=MANAGER, post=MANAGER),
        route("taggers:tagger", project, tagger, get=OVERSEERS),
        route("taggers:delete", project, tagger, post=MANAGER),
        route("taggers:evaluation", project, evaluation, get=OVERSEERS),
        route("api:taggers", project, get=OVERSEERS, post=MANAGER),
        route("api:tag", project, post=MANAGER),
        route("api:tagger", project, tagger, get=OVERSEERS, delete=MANAGER),
        route("api:evaluations", project, get=OVERSEERS, post=MANAGER),
        route("api:evaluation", project, evaluation, get=OVERSEERS),
    ]
