from tests.comparison import routes_canaries, routes_dashboard


def routes(world):
    return [*routes_canaries.routes(world), *routes_dashboard.routes(world)]
