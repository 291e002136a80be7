from tests.routes import OVERSEERS, route

OFFICER = frozenset({"officer"})


def routes(world):
    return [
        route("budget:ledger", world.project, get=OVERSEERS),
        route("budget:set", world.project, get=OFFICER, post=OFFICER),
        route("api:privacy-budget", world.project, get=OVERSEERS),
        route("api:budget-limits", world.project, get=OVERSEERS, post=OFFICER),
        route("api:budget-charges", world.project, get=OVERSEERS),
    ]
