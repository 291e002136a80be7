from tests.routes import ADMINISTRATOR, MANAGER, OVERSEERS, SIGNED_IN, route


def routes(world):
    project, corpus, note = world.project, world.corpus.id, world.note.uid
    founders = MANAGER | ADMINISTRATOR
    return [
        route("corpora:new-project", get=founders, post=founders),
        route("corpora:list", project, get=OVERSEERS),
        route("corpora:corpus", project, corpus, get=OVERSEERS, post=OVERSEERS),
        route("corpora:about", project, corpus, get=OVERSEERS, post=MANAGER),
        route("corpora:delete", project, corpus, post=MANAGER),
        route("corpora:note", project, corpus, note, get=OVERSEERS),
        route("api:projects", get=SIGNED_IN, post=founders),
        route("api:corpora", project, get=OVERSEERS),
        route("api:corpus", project, corpus, get=OVERSEERS, delete=MANAGER),
        route("api:notes", project, corpus, get=OVERSEERS),
        route("api:search-notes", project, corpus, post=OVERSEERS),
        route("api:note", project, corpus, note, get=OVERSEERS),
    ]
