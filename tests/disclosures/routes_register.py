from apps.disclosures.register import incidents, links
from tests.disclosures.disclosing import disclosed
from tests.routes import EVERYONE, MANAGER, OVERSEERS, route

OFFICER = frozenset({"officer"})


def routes(world):
    team, project = world.team, world.project
    made = disclosed(team, world.release.corpus, recipient="The register's recipient")
    link, path = links.make_link(team.access(team.manager), made)
    released_id = world.release.corpus.notes.first().external_id
    incident = incidents.open_incident(
        actor=team.officer, project=team.project, released_id=released_id, report="By phone.", suspend=False
    ).id
    entry, copy = made.disclosure_id, made.id
    return [
        route("disclosures:register", project, get=OVERSEERS),
        route("disclosures:register-file", project, get=OVERSEERS),
        route("disclosures:for-approval", project, made.disclosure.approval_id, get=OVERSEERS),
        route("disclosures:disclosure", project, entry, get=OVERSEERS),
        route("disclosures:renew", project, entry, get=OFFICER, post=OFFICER),
        route("disclosures:record", project, entry, get=OFFICER, post=OFFICER),
        route("disclosures:make-copy", project, entry, post=MANAGER),
        route("disclosures:download-copy", project, copy, get=MANAGER),
        route("disclosures:make-link", project, copy, get=MANAGER, post=MANAGER),
        route("disclosures:collect", path.split("/")[2], get=EVERYONE, post=EVERYONE, shows_notes_to=()),
        route("disclosures:revoke-link", project, link.id, post=OVERSEERS),
        route("disclosures:withdraw-copy", project, copy, post=OVERSEERS),
        route("disclosures:trace", project, get=OVERSEERS, post=OVERSEERS),
        route("disclosures:incidents", project, get=OVERSEERS),
        route("disclosures:new-incident", project, get=OVERSEERS, post=OVERSEERS),
        route("disclosures:incident", project, incident, get=OVERSEERS, post=OFFICER),
        route("disclosures:locate", project, incident, get=OFFICER, post=OFFICER),
        route("disclosures:suspend", project, incident, post=OFFICER),
        route("disclosures:resume", project, incident, post=OFFICER),
        route("disclosures:revoke-all", project, incident, get=OFFICER, post=OFFICER),
        route("disclosures:record-in-incident", project, incident, entry, get=OFFICER, post=OFFICER),
        route("api:register", project, get=OVERSEERS),
        route("api:register-file", project, get=OVERSEERS),
        route("api:disclosure", project, entry, get=OVERSEERS),
        route("api:copies", project, entry, get=OVERSEERS, post=MANAGER),
        route("api:transfers", project, entry, get=OVERSEERS),
        route("api:disclosure-events", project, entry, get=OVERSEERS, post=OFFICER),
        route("api:renewal", project, entry, get=OFFICER, post=OFFICER),
        route("api:copy", project, copy, get=OVERSEERS, delete=OVERSEERS),
        route("api:download-copy", project, copy, get=MANAGER),
        route("api:download-links", project, copy, get=OVERSEERS, post=MANAGER),
        route("api:download-link", project, link.id, delete=OVERSEERS),
        route("api:traces", project, post=OVERSEERS),
        route("api:incidents", project, get=OVERSEERS, post=OVERSEERS),
        route("api:incident", project, incident, get=OVERSEERS, put=OFFICER),
        route("api:incident-words", project, incident, put=OFFICER),
        route("api:incident-events", project, incident, post=OFFICER),
        route("api:revoke-incident", project, incident, post=OFFICER),
        route("api:close-incident", project, incident, post=OFFICER),
    ]
