from apps.releases.core.cohort import EVERY_NOTE
from apps.releases.models import Fix, Plan
from apps.releases.services import opt_outs, policies, starting
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from tests.factories import note
from tests.routes import MANAGER, OVERSEERS, SECRET, route


def routes(world):
    project, release, released = world.project, world.release.id, world.note.derived.get().uid
    manager, owner = world.team.manager, world.team.project
    policy = policies.save_policy(actor=manager, project=owner, policy=Policy.from_dict({"title": "Own"})).id
    fix = Fix.objects.create(release=world.release, type="miss", text=SECRET, label="PATIENT", created_by=manager).id
    opt_outs.add_opt_outs(actor=manager, project=owner, patients=[f"{SECRET}-3"])
    opt_out = owner.opt_outs.get().id
    plan = starting.plan_release(world.corpus, None, world.layer, DEFAULT_POLICY, None, (), "", EVERY_NOTE, True)
    preview = starting.start_preview(actor=manager, plan=plan).arguments["plan"]
    failing = world.team.corpus([note(f"{SECRET}-4", "Well.", "q", shift_days="soon")], "Failing")
    stopped = Plan.objects.get(job=starting.start_release(actor=manager, source=failing, layer=failing.layers.get())).id
    return [
        route("releases:list", project, get=OVERSEERS),
        route("releases:new", project, get=MANAGER, post=MANAGER),
        route("releases:preview", project, preview, get=MANAGER),
        route("releases:stopped", project, stopped, get=OVERSEERS, post=MANAGER),
        route("releases:policies", project, get=OVERSEERS),
        route("releases:new-policy", project, get=MANAGER, post=MANAGER),
        route("releases:policy", project, policy, get=MANAGER, post=MANAGER),
        route("releases:opt-outs", project, get=OVERSEERS, post=OVERSEERS),
        route("releases:remove-opt-out", project, opt_out, post=OVERSEERS),
        route("releases:key", project, get=OVERSEERS, post=MANAGER),
        route("releases:release", project, release, get=OVERSEERS),
        route("releases:download", project, release, get=MANAGER),
        route("releases:answer-key", project, release, get=MANAGER),
        route("releases:crosswalk", project, release, get=MANAGER),
        route("releases:policy-file", project, release, get=MANAGER),
        route("releases:measure", project, release, post=MANAGER),
        route("releases:next", project, release, get=MANAGER, post=MANAGER),
        route("releases:review", project, release, get=OVERSEERS),
        route("releases:compare", project, release, released, get=OVERSEERS),
        route("releases:fixes", project, release, get=OVERSEERS, post=MANAGER),
        route("releases:reach", project, release, post=MANAGER),
        route("releases:fix-scan", project, release, post=MANAGER),
        route("releases:remove-fix", project, release, fix, post=MANAGER),
        route("releases:new-version", project, release, post=MANAGER),
        route("api:releases", project, get=OVERSEERS, post=MANAGER),
        route("api:release-previews", project, post=MANAGER),
        route("api:release-preview", project, preview, get=MANAGER),
        route("api:stopped-release", project, stopped, get=OVERSEERS, post=MANAGER, delete=MANAGER),
        route("api:policies", project, get=OVERSEERS, post=MANAGER),
        route("api:policy", project, policy, get=OVERSEERS, put=MANAGER, delete=MANAGER),
        route("api:opt-outs", project, get=OVERSEERS, post=OVERSEERS),
        route("api:opt-out", project, opt_out, delete=OVERSEERS),
        route("api:release-key", project, get=OVERSEERS, put=MANAGER),
        route("api:export-release-key", project, post=MANAGER),
        route("api:release", project, release, get=OVERSEERS),
        route("api:download-release", project, release, get=MANAGER),
        route("api:answer-key", project, release, get=MANAGER),
        route("api:crosswalk", project, release, get=MANAGER),
        route("api:release-leaks", project, release, get=OVERSEERS, post=MANAGER),
        route("api:release-versions", project, release, get=OVERSEERS, post=MANAGER),
        route("api:release-deliveries", project, release, get=OVERSEERS, post=MANAGER),
        route("api:released-notes", project, release, get=OVERSEERS),
        route("api:compare", project, release, released, get=OVERSEERS),
        route("api:release-findings", project, release, get=OVERSEERS),
        route("api:release-fixes", project, release, get=OVERSEERS, post=MANAGER),
        route("api:release-fix-reach", project, release, post=MANAGER),
        route("api:release-fix", project, release, fix, delete=MANAGER),
    ]
