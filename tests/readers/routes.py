from apps.readers.services.enrolling import Place, invite
from tests.oversight.approving import approved
from tests.readers import routes_judging
from tests.readers.studies import Person, leaky_release, study_of
from tests.routes import MANAGER, OVERSEERS, route

READER = frozenset({"reader"})


def routes(world):
    team, project = world.team, world.project
    made = study_of(team, leaky_release(team, name="For readers"))
    corpus, study = made.corpora.get(), made.id
    Person(team, made, team.reader).begin()
    invited, _ = invite(actor=team.manager, study=made, place=Place(external=[corpus]))
    approved(team, made, content="study")  # The invitation voided the one before.
    desk = (project, study, 1, 1)

    def reading(name, *arguments, **methods):
        """A leak is real, and is what a reader is there to see."""
        return route(name, *arguments, shows_notes_to=READER, **methods)

    return [
        *routes_judging.routes(world),
        route("readers:list", project, get=OVERSEERS),
        route("readers:new", project, get=MANAGER, post=MANAGER),
        route("readers:quick", project, get=MANAGER, post=MANAGER),
        route("readers:study", project, study, get=OVERSEERS),
        route("readers:add-candidates", project, study, get=MANAGER, post=MANAGER),
        route("readers:add-release", project, study, get=MANAGER, post=MANAGER),
        route("readers:weaken", project, study, corpus.id, post=MANAGER),
        route("readers:readers", project, study, get=OVERSEERS, post=MANAGER),
        route("readers:admit", project, study, invited.id, post=MANAGER),
        route("readers:withdraw", project, study, invited.id, post=MANAGER),
        route("readers:results", project, study, 1, get=OVERSEERS),
        route("readers:leaks", project, study, 1, get=OVERSEERS),
        route("readers:table", project, study, "results", get=OVERSEERS),
        route("readers:table", project, study, "leaks", get=MANAGER),
        route("readers:close", project, study, post=MANAGER),
        route("readers:reopen", project, study, post=MANAGER),
        route("readers:delete", project, study, post=MANAGER),
        route("readers:task", project, study, get=READER, post=READER),
        route("readers:note", *desk, 1, get=READER),
        route("readers:feedback", *desk, 1, get=READER),
        reading("readers:patient", *desk, 1, get=READER),
        reading("readers:marks", *desk, get=READER, post=READER),
        route("api:studies", project, get=OVERSEERS, post=MANAGER),
        route("api:study", project, study, get=OVERSEERS, patch=MANAGER, delete=MANAGER),
        route("api:study-corpora", project, study, post=MANAGER),
        route("api:weaken-study", project, study, corpus.id, post=MANAGER),
        route("api:study-readers", project, study, get=OVERSEERS, post=MANAGER),
        route("api:admit-reader", project, study, invited.id, post=MANAGER),
        route("api:withdraw-reader", project, study, invited.id, post=MANAGER),
        route("api:study-results", project, study, 1, get=OVERSEERS),
        route("api:study-leaks", project, study, 1, get=OVERSEERS),
        route("api:study-table", project, study, "results", get=OVERSEERS),
        route("api:study-table", project, study, "marks", get=MANAGER),
        route("api:readings", project, get=READER),
        route("api:reading", project, study, get=READER, post=READER),
        route("api:reading-time", project, study, 1, post=READER),
        route("api:reading-notes", *desk, get=READER),
        reading("api:reading-note", *desk, 1, get=READER),
        route("api:reading-changes", *desk, 1, post=READER),
        route("api:reading-feedback", *desk, 1, get=READER),
        reading("api:reading-search", *desk, post=READER),
    ]
