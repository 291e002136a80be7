"""What a release's bounds mean, and what to keep in mind beside them."""

from collections.abc import Mapping, Sequence

from apps.base.templatetags.figures import confidence_in_words, counted, percent
from apps.oversight.core.audit_bounds import Figures
from apps.oversight.core.audit_standing import State
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples.bearing import Bearing
from apps.releases.models import Release

_ANEW = "A bound needs a new sample."


def sentence(state: State, figures: Figures | None, bearing: Bearing) -> str:
    if state == State.MEASURED and figures:
        found = f"{figures.patients.found:,} of {counted(figures.patients.of, 'patient')} had a leak."
        if figures.is_census:
            return f"{found} Every note of the release was read, so this is a count and not an estimate."
        return (
            f"{found} With {confidence_in_words(figures.confidence)} confidence, at most "
            f"{percent(figures.patients.upper, 2)} of the release's patients have one."
        )
    last = bearing.unfinished or (bearing.own or bearing.others)[-1]
    why_spent = last.why_spent if bearing.own else "this release was made after it, and may have learnt from it"
    return {
        State.RUNNING: f"{last.name} is being annotated. It gives no result until its last note is finished.",
        State.SPENT: f"{last.name} is spent: {why_spent}. {_ANEW}",
        State.BIASED: f"{last.name} is biased: {last.get_bias_display()}. {_ANEW}",
        State.STALE: f"Too many patients have left the release since it was sampled. {_ANEW}",
        State.OTHER_DATA: f"A sample of another release found leaks that are in this one too. {_ANEW}",
    }[state]


def carried(leaks: int) -> list[str]:
    return [f"Samples of other releases found {counted(leaks, 'leak')} that this one has too."] if leaks else []


def cautions(
    release: Release, figures: Figures, samples: Mapping[AuditSample, Sequence[SampledNote]], *, is_raised: bool
) -> list[str]:
    notes = [note for own in samples.values() for note in own]
    familiar, sure, confirmed = (sum(getattr(one, name) for one in notes) for name in ("familiar", "sure", "confirmed"))
    trained, unnamed = (sum(getattr(one, name) for one in samples) for name in ("trained_patients", "unnamed_patients"))
    look, has_shrunk = max(one.look for one in samples), any(one.shrinkage(release) > 1 for one in samples)
    care = f" They tagged {confirmed:,} of the {sure:,} that the release was sure of and replaced." if sure else ""
    found = {
        "A sample that cannot vouch for this release is pooled in, because its leaks raise a bound.": is_raised,
        f"This is look {look} at these notes. Each look gives chance another try, so the bounds are at "
        f"{confidence_in_words(figures.confidence)} confidence, not 95%.": look > 1,
        f"{counted(figures.capped, 'sampled patient')} had more notes than were read. The figures are weighted for "
        "that, and err high on the share of patients with a leak.": figures.capped,
        f"The tagger learnt from {counted(trained, 'sampled patient')}. The bound holds for this release, which "
        "includes such patients, but would flatter the tagger on new notes.": trained,
        f"{counted(familiar, 'note')} went only to people who had taught the tagger with them, or had opened them "
        "before. They may have missed what the release missed.": familiar,
        f"{counted(unnamed, 'sampled note')} named no patient, and each counts as one. The share of real people with a "
        "leak may be higher.": unnamed,
        "Patients have left the release since the sample was drawn, and the bounds are widened for that.": has_shrunk,
        f"{counted(figures.lost, 'sampled patient')} opted out before being read. Each counts as having a leak in the "
        "bound on patients. While they are in the release, the bound on the leak rate allows for all of their "
        "identifiers leaking.": figures.lost,
        f"An identifier that the annotators missed too is not counted.{care}": True,
    }
    return [caution for caution, holds in found.items() if holds]
