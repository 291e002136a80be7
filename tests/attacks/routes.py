from apps.attacks.services import start_parrot
from tests.factories import finished
from tests.routes import MANAGER, OVERSEERS, route


def routes(world):
    job = start_parrot(actor=world.team.manager, release=world.release, settings={"iterations": 5})
    project, release, attack = world.project, world.release.id, finished(job).result["attack"]
    return [
        route("attacks:release", project, release, get=OVERSEERS),
        route("attacks:new-parrot", project, release, get=MANAGER, post=MANAGER),
        route("attacks:new-linkage", project, release, get=MANAGER, post=MANAGER),
        route("attacks:attack", project, attack, get=OVERSEERS),
        route("attacks:leave-out", project, attack, post=MANAGER),
        route("attacks:table", project, attack, "accused", get=MANAGER),
        route("api:attack-options", project, release, get=OVERSEERS),
        route("api:parrot-attack", project, release, post=MANAGER),
        route("api:linkage-attack", project, release, post=MANAGER),
        route("api:attacks", project, get=OVERSEERS),
        route("api:attack", project, attack, get=OVERSEERS),
        route("api:accusations", project, attack, get=OVERSEERS),
        route("api:patients-at-risk", project, attack, get=OVERSEERS),
        route("api:leave-out-patients", project, attack, post=MANAGER),
        route("api:attack-table", project, attack, "scores", get=MANAGER),
    ]
