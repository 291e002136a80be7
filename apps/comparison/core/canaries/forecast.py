"""How long a grid or an audit will take on this machine, worked out without reading a note or loading a model."""

import math
from dataclasses import dataclass, replace

from apps.comparison.core import audit_canaries
from apps.comparison.core.audit import Audit
from apps.comparison.core.canaries.design import COUNTS, NOTES, Arrangement, Design
from apps.comparison.core.canaries.grid import SCORED_NOTES, SCORED_WORDS
from apps.comparison.core.canaries.reading import blind_spots
from apps.comparison.core.likelihoods import why_no_likelihoods
from apps.synthesis.core.cohort import Census
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.preflight import estimate

HELD_OUT_SHARE = 0.2
_MAUVE_SECONDS, _TOKENS_A_WORD, _TOKENS_A_RARE_WORD = 2, 1.5, 3


@dataclass(frozen=True, slots=True)
class Forecast:
    """`notes` is about how many real notes each run learns from."""

    runs: int
    notes: int
    seconds: float
    memory_bytes: int
    warnings: tuple[str, ...] = ()


def usual_counts(notes: int) -> list[int]:
    """Those of the default grid, in proportion where a corpus of so many notes gives a run fewer than usual."""
    room = min(NOTES, _not_held_out(notes))
    return sorted({math.ceil(count * room / NOTES) for count in COUNTS})


def _not_held_out(notes: int) -> int:
    return notes - round(HELD_OUT_SHARE * notes)


def forecast_grid(design: Design, plan: Plan, census: Census) -> Forecast:
    """`plan` is the design's, with its model located. `census` is of the whole corpus."""
    own = _sampled(census, min(design.notes, _not_held_out(census.notes)))
    design.check_room(own.notes)
    tokens = SCORED_NOTES * SCORED_WORDS * _TOKENS_A_WORD if ENGINES[plan.engine].is_readable else 0
    if not why_no_likelihoods(plan):
        tokens += design.candidates * len(design.canary.text.split()) * _TOKENS_A_RARE_WORD
    runs, seconds, memory = design.runs(has_one_note_each=census.patients == census.notes), 0.0, 0
    for spot, *_ in runs:
        units = {
            Arrangement.PER_NOTE: own.notes,
            Arrangement.PER_PATIENT: max(min(own.patients, own.notes - spot.count), 1),
        }
        cost = estimate(
            replace(plan, epsilon=spot.epsilon), replace(own, patients=units.get(spot.arrangement, own.patients))
        )
        seconds += cost.seconds + cost.seconds_per_note * (design.written + _as_notes(tokens, plan)) + _MAUVE_SECONDS
        memory = max(memory, cost.memory_bytes)
    warnings = blind_spots(design)
    if Arrangement.SPREAD in design.arrangements and own.patients < design.counts[-1]:
        warnings.append(f"There are only about {own.patients:,} patients to spread the canary over.")
    return Forecast(len(runs), own.notes, seconds, memory, tuple(warnings))


def forecast_audit(audit: Audit, plan: Plan, census: Census) -> Forecast:
    own, seconds, memory = _sampled(census, min(audit.notes, census.notes)), 0.0, 0
    words = 0 if audit_canaries.reads_histogram(plan) else audit_canaries.WORDS_IN_A_NOTE
    for run in audit.plans.values():
        run = replace(plan, epsilon=run.epsilon)
        added = audit.canaries // 2 + audit.canaries * audit_canaries.carriers_each(run)
        # A patient costs about as much to count as 300 characters do.
        more = replace(own, patients=own.patients + added, characters=own.characters + 300 * added)
        cost, tokens = estimate(run, more), 2 * audit.canaries * words * _TOKENS_A_RARE_WORD
        seconds += cost.seconds + cost.seconds_per_note * _as_notes(tokens, plan)
        memory = max(memory, cost.memory_bytes)
    return Forecast(len(audit.plans), own.notes, seconds, memory, tuple(audit.cautions))


def _sampled(census: Census, notes: int) -> Census:
    share = notes / census.notes
    return Census(max(round(census.patients * share), 1), notes, round(census.characters * share))


def _as_notes(tokens: float, plan: Plan) -> float:
    """Scoring a token costs about as much as writing one."""
    return float(tokens / plan.settings.get("note_tokens", 128))
