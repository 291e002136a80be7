from tests.disclosures import routes_register, routes_rights


def routes(world):
    return [*routes_register.routes(world), *routes_rights.routes(world)]
