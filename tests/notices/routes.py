from apps.notices.services import notify
from tests.routes import MANAGER, SIGNED_IN, route


def routes(world):
    manager, project = world.team.manager, world.team.project
    notify(people=[manager], project=project, title="Something waits", url=project.get_absolute_url())
    return [
        route("notices:inbox", get=SIGNED_IN, post=SIGNED_IN),
        route("notices:open", manager.notices.first().id, get=MANAGER),
        route("api:notices", get=SIGNED_IN),
        route("api:read-notices", post=SIGNED_IN),
    ]
