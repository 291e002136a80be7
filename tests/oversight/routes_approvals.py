from tests.oversight.approving import asked
from tests.routes import MANAGER, OVERSEERS, route

OFFICER = frozenset({"officer"})


def routes(world):
    project, waiting = world.project, asked(world.team, world.release.corpus, recipient="Route walkers")
    request, recipient = waiting.id, waiting.recipient_id

    def desk(name, *arguments, **options):
        """Nothing at the officer's desk shows a word of a note, to anyone."""
        return route(name, project, *arguments, shows_notes_to=(), **options)

    return [
        desk("oversight:requests", get=OVERSEERS),
        desk("oversight:ask", get=MANAGER, post=MANAGER),
        desk("oversight:ask", get=MANAGER, post=MANAGER, query=f"?content=originals&subject={world.corpus.id}"),
        desk("oversight:recipients", get=OVERSEERS, post=OVERSEERS),
        desk("oversight:recipient", recipient, get=OVERSEERS, post=OVERSEERS),
        desk("oversight:policy", get=OVERSEERS),
        desk("oversight:request", request, get=OVERSEERS, post=OFFICER),
        desk("oversight:agreement", request, get=OVERSEERS),
        desk("oversight:amend", request, get=MANAGER, post=MANAGER),
        desk("oversight:withdraw", request, get=MANAGER, post=MANAGER),
        desk("oversight:revoke", request, get=OFFICER, post=OFFICER),
        desk("oversight:tier", "partner", get=OFFICER, post=OFFICER),
        desk("oversight:trail-file", get=OVERSEERS),
        desk("api:tiers", get=OVERSEERS),
        desk("api:tier", "partner", put=OFFICER),
        desk("api:tier-changes", get=OVERSEERS),
        desk("api:recipients", get=OVERSEERS, post=OVERSEERS),
        desk("api:recipient", recipient, get=OVERSEERS, patch=OVERSEERS),
        desk("api:approvals", get=OVERSEERS, post=MANAGER),
        desk("api:approval", request, get=OVERSEERS, put=MANAGER),
        desk("api:approval-agreement", request, get=OVERSEERS),
        desk("api:approval-decision", request, post=OFFICER),
        desk("api:withdraw-approval", request, post=MANAGER),
        desk("api:audit-file", get=OVERSEERS),
    ]
