"""Finding, opting out and erasing a patient, for tests."""

from apps.disclosures.rights import erasing, persons
from apps.releases.services.opt_outs import add_opt_outs
from tests.factories import finished


def eraser(team):
    return team.access(team.officer if team.project.is_governed() else team.manager)


def person(team, identifier):
    [found] = persons.find(eraser(team), identifier)
    return found


def opt_out(team, *identifiers):
    add_opt_outs(actor=team.manager, project=team.project, patients=identifiers)


def erased(team, identifier):
    erasure = erasing.start_erasure(eraser(team), person(team, identifier))
    finished(erasure.job)
    erasure.refresh_from_db()
    return erasure
