"""A trial in sentences and as a table, for its page, the API and its CSV file alike."""

from dataclasses import dataclass

from django.http import FileResponse

from apps.comparison.core.audit import ZERO_PROVES_NOTHING, blindness
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Arrangement
from apps.comparison.core.results import Table
from apps.comparison.models.canaries import Trial
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects.access import Access

_AUDIT_COLUMNS = (
    *("Run", "Claimed epsilon", "Delta", "Canaries", "Included", "Guesses", "Right", "Lower bound on epsilon"),
    *("Highest possible bound", "Above the claim", "Sentence"),
)


@dataclass(frozen=True, slots=True)
class Section:
    """One arrangement of a grid: what ε promises there, and what came back."""

    arrangement: Arrangement
    promise: str
    finding: str
    cells: list[reading.Filled]


def sections(trial: Trial) -> list[Section]:
    cells = trial.cells
    own = {one: [cell for cell in cells if cell.spot.arrangement == one] for one in Arrangement}
    return [Section(one, reading.PROMISES[one], reading.finding(own[one]), own[one]) for one in own if own[one]]


def sentence(trial: Trial) -> str:
    """Empty until there is something to say."""
    if trial.claimed:
        return trial.audit.verdict(trial.claimed)
    return " ".join(f"{one.arrangement.heading}. {one.finding}" for one in sections(trial) if one.finding)


def cautions(trial: Trial) -> list[str]:
    """What keeps a clean result from meaning much."""
    is_whole = trial.provenance_id is not None
    found = ["It did not finish, so some runs are missing."] if trial.job.is_finished and not is_whole else []
    if trial.is_grid:
        return found + (reading.cautions(trial.design, trial.cells) if is_whole else [])
    return (
        found + trial.audit.cautions + (blindness(trial.audit, trial.control) if is_whole and not trial.flagged else [])
    )


def table(trial: Trial) -> Table:
    if trial.is_grid:
        return reading.table(trial.cells)
    audit, rows = trial.audit, []
    for run, epsilon, own in (("As claimed", audit.plan.epsilon, trial.claimed), ("No privacy", None, trial.control)):
        if own:
            said = audit.verdict(own) if epsilon else "A control." if own.bound else ZERO_PROVES_NOTHING
            above = None if epsilon is None else "yes" if trial.flagged else "no"
            sizes = (audit.canaries, own.included, audit.guesses, own.right)
            rows.append((run, epsilon, audit.plan.delta, *sizes, own.bound, audit.reach, above, said))
    return Table("audit", "Audit", _AUDIT_COLUMNS, tuple(rows))


def download(access: Access, trial: Trial) -> FileResponse:
    own = table(trial)
    export = Export(access, Content.FIGURES, trial)
    return send(export, name=trial.name, suffix=".csv", write=lambda path: write_csv(path, own.columns, own.rows))
