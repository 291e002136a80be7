from apps.accounts.services import set_active
from apps.projects.invitations import invite, invite_administrator
from apps.projects.services import create_project
from tests.routes import ADMINISTRATOR, EVERYONE, MANAGER, MEMBERS, OVERSEERS, SIGNED_IN, route


def routes(world):
    team, project = world.team, world.project
    invitation, link = invite(actor=team.manager, project=team.project, role="reader")
    site_invitation, _ = invite_administrator(actor=team.administrator)
    reader, officer = team.reader.memberships.get(), team.officer.memberships.get()
    stranded = create_project(actor=(leaver := team.add("leaver")), name="Stranded", language="en")
    set_active(actor=team.administrator, user=leaver, active=False)
    return [
        route("projects:home", get=SIGNED_IN),
        route("projects:list", get=SIGNED_IN),
        route("projects:join", link.split("/")[-2], get=EVERYONE, post=EVERYONE),
        route("projects:overview", project, get=MEMBERS),
        route("projects:describe", project, get=MANAGER, post=MANAGER),
        route("projects:audit", project, get=OVERSEERS, shows_notes_to=()),
        route("projects:people", project, get=OVERSEERS, post=MANAGER),
        route("projects:remove-role", project, reader.id, post=MANAGER),
        route("projects:withdraw-invitation", project, invitation.id, post=MANAGER),
        route("projects:administration", get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("projects:site-audit", get=ADMINISTRATOR),
        route("projects:remove-officer", officer.id, post=ADMINISTRATOR),
        route("projects:appoint-officer", project, get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("projects:appoint-manager", stranded.id, get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("projects:withdraw-site-link", site_invitation.id, post=ADMINISTRATOR),
        route("api:project", project, get=MEMBERS),
        route("api:audit", project, get=OVERSEERS, shows_notes_to=()),
        route("api:members", project, get=OVERSEERS, post=MANAGER),
        route("api:member", project, reader.id, delete=MANAGER),
        route("api:invitations", project, get=OVERSEERS, post=MANAGER),
        route("api:invitation", project, invitation.id, delete=MANAGER),
    ]
