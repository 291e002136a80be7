from apps.readers.services.enrolling import JudgesPlace, invite
from tests.readers.lineups import begun, lineup_of, release_of
from tests.routes import MANAGER, OVERSEERS, route

READER = frozenset({"reader"})


def routes(world):
    team, project = world.team, world.project
    made = lineup_of(team, release_of(team, 2, "For judges"), pairs=2, label_field="")
    study, query = made.id, f"?corpus={made.lineup.sources().get().id}"
    begun(team, made, team.reader)
    invited, _ = invite(actor=team.manager, study=made, place=JudgesPlace(internal=True))
    return [
        route("readers:new-lineup", project, get=MANAGER, post=MANAGER),
        route("readers:judged", project, query=query, get=OVERSEERS),
        route("readers:lineup", project, study, get=OVERSEERS),
        route("readers:judges", project, study, get=OVERSEERS, post=MANAGER),
        route("readers:lineup-results", project, study, get=OVERSEERS),
        route("readers:lineup-table", project, study, "answers", get=OVERSEERS),
        route("readers:judging", project, study, get=READER, post=READER),
        route("readers:judged-note", project, study, 1, get=READER, post=READER),
        route("api:lineups", project, get=OVERSEERS, post=MANAGER),
        route("api:judged", project, query=query, get=OVERSEERS),
        route("api:lineup", project, study, get=OVERSEERS, patch=MANAGER, delete=MANAGER),
        route("api:judges", project, study, get=OVERSEERS, post=MANAGER),
        route("api:admit-judge", project, study, invited.id, post=MANAGER),
        route("api:withdraw-judge", project, study, invited.id, post=MANAGER),
        route("api:lineup-results", project, study, get=OVERSEERS),
        route("api:lineup-table", project, study, "answers", get=OVERSEERS),
        route("api:judgings", project, get=READER),
        route("api:judging", project, study, get=READER, post=READER),
        route("api:judged-note", project, study, 1, get=READER, patch=READER),
    ]
