"""The tables as a set of migrations left them, which need not be this release's."""

from collections.abc import Collection

from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

Migration = tuple[str, str]

# Sign-ins and failed attempts are of the moment, and a restored site is better without them.
_PASSING = ("sessions", "axes")


def applied() -> set[Migration]:
    return set(MigrationLoader(connection).applied_migrations)


def known() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def tables(migrations: Collection[Migration]) -> dict[str, type[models.Model]]:
    state = MigrationLoader(None).graph.make_state(sorted(migrations))
    found = state.apps.get_models(include_auto_created=True)
    return {
        model._meta.db_table: model
        for model in found
        if model._meta.managed and not model._meta.proxy and model._meta.app_label not in _PASSING
    }


def migrate_to(migrations: Collection[Migration]) -> None:
    """Forwards only, and without the rows that the `migrate` command adds afterwards."""
    executor = MigrationExecutor(connection)
    wanted, nodes = set(migrations) - applied(), executor.loader.graph.node_map
    # Only the last ones: to name a migration that another has brought along is to ask for a way back to it.
    if last := [one for one in sorted(wanted) if not any(child.key in wanted for child in nodes[one].children)]:
        executor.migrate(last)
