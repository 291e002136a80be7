from tests.oversight.approving import asked
from tests.routes import OVERSEERS, route


def routes(world):
    project, corpus = world.project, world.release.corpus_id
    request, both = asked(world.team, world.release.corpus, recipient="Report readers").id, f"?first={corpus}&second="
    # Neither the dashboard nor the report shows a word of a note, to anyone.
    overseers = {"get": OVERSEERS, "shows_notes_to": ()}
    return [
        route("oversight:dashboard", project, **overseers),
        route("oversight:compare", project, query=both, **overseers),
        *(route(f"oversight:{name}", project, corpus, **overseers) for name in ("evidence", "report", "report-html")),
        route("oversight:report-pdf", project, corpus, **overseers),
        *(route(f"oversight:request-report{to}", project, request, **overseers) for to in ("", "-html", "-pdf")),
        route("api:risks", project, **overseers),
        route("api:risk-comparison", project, query=f"{both}{corpus}", **overseers),
        route("api:risk", project, corpus, **overseers),
        route("api:risk-report", project, corpus, query="?to=html", **overseers),
        route("api:request-report", project, request, query="?to=html", **overseers),
    ]
