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
        route("taggers:ready", project, get=MANAGER, post=MANAGER),
        route("taggers:combine", project, get=MANAGER, post=MANAGER),
        route("taggers:import", project, get=MANAGER, post=MANAGER),
        route("taggers:export", project, tagger, get=MANAGER, post=MANAGER),
        route("taggers:budget", project, get=OVERSEERS, query=f"?tagger={tagger}"),
        route("taggers:site-rules", project, get=OVERSEERS, post=MANAGER),
        route("taggers:try-site-rules", project, post=OVERSEERS),
        route("taggers:download-site-rules", project, get=MANAGER),
        route("api:engines", project, get=OVERSEERS),
        route("api:combine-taggers", project, post=MANAGER),
        route("api:import-tagger", project, post=MANAGER),
        route("api:download-tagger", project, tagger, get=MANAGER),
        route("api:budget", project, tagger, get=OVERSEERS),
        route("api:site-rules", project, get=OVERSEERS, put=MANAGER),
        route("api:try-site-rules", project, post=OVERSEERS),
        route("api:download-site-rules", project, get=MANAGER),
        route("api:taggers", project, get=OVERSEERS, post=MANAGER),
        route("api:tag", project, post=MANAGER),
        route("api:tagger", project, tagger, get=OVERSEERS, delete=MANAGER),
        route("api:evaluations", project, get=OVERSEERS, post=MANAGER),
        route("api:evaluation", project, evaluation, get=OVERSEERS),
    ]
