from apps.accounts.services import create_token
from tests.routes import ADMINISTRATOR, EVERYONE, SIGNED_IN, route


def routes(world):
    token, _ = create_token(user=world.team.reader, name="A script", days=1)
    return [
        route("accounts:sign-in", get=EVERYONE, post=EVERYONE),
        route("accounts:code", get=EVERYONE, post=EVERYONE),
        route("accounts:forgotten", get=EVERYONE, post=EVERYONE),
        route("accounts:reset", "nobody", "no-token", get=EVERYONE, post=EVERYONE),
        route("accounts:provider", get=EVERYONE),
        route("accounts:provider-return", get=EVERYONE),
        route("accounts:link", get=SIGNED_IN, post=SIGNED_IN),
        route("accounts:two-factor", get=SIGNED_IN, post=SIGNED_IN),
        route("accounts:two-factor-rule", get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("accounts:recover", world.team.reader.id, get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("accounts:sign-out", post=SIGNED_IN),
        route("accounts:account", get=SIGNED_IN, post=SIGNED_IN),
        route("accounts:email", post=SIGNED_IN),
        route("accounts:password", get=SIGNED_IN, post=SIGNED_IN),
        route("accounts:revoke-token", token.id, post={"reader"}),
        route("accounts:set-active", world.team.reader.id, post=ADMINISTRATOR),
        route("api:me", get=SIGNED_IN, patch=SIGNED_IN),
        route("api:tokens", get=SIGNED_IN, post=EVERYONE),
        route("api:token", token.id, delete={"reader"}),
    ]
