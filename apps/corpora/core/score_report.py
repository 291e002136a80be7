"""Scores as text for a terminal."""

from apps.corpora.core.scores import Matches, Scores, Share

_NOT_COMPUTABLE = "not computable"


def report(scores: Scores) -> str:
    overall = {"Strict": scores.strict, "Span (any label)": scores.span, "Token": scores.token}
    width = max(map(len, [*overall, *scores.labels]))
    heading = f"{'Precision':>9}  {'Recall':>6}  {'F1':>6}  {'Gold':>7}"
    interval = "{:.4f} to {:.4f}".format(*scores.strict_f1_interval) if scores.strict_f1_interval else _NOT_COMPUTABLE
    lines = [
        f"{'':{width}}  {heading}",
        *(f"{name:{width}}  {_cells(matches)}" for name, matches in overall.items()),
        "",
        f"Strict F1, 95% interval:  {interval}",
        f"Leak rate:                {_percent(scores.leak_rate)} ({scores.leaks:,} of {scores.strict.gold:,} spans)",
        f"Notes with a leak:        {_share(scores.notes_with_leak)}",
        f"Patients with a leak:     {_share(scores.patients_with_leak)}",
        f"Over-scrub rate:          {_percent(scores.over_scrub_rate)} "
        f"({scores.over_scrubbed_words:,} of {scores.words_outside_gold:,} words)",
        "",
        f"{'Label':{width}}  {heading}  {'Leaks':>6}  {'Leak rate':>9}",
        *(
            f"{label:{width}}  {_cells(own)}  {own.leaks:6,}  {_cell(own.leak_rate, '.2%'):>9}"
            for label, own in scores.labels.items()
        ),
    ]
    if any(None in (each.precision, each.recall) for each in (*overall.values(), *scores.labels.values())):
        lines += ["", f"A dash means {_NOT_COMPUTABLE}: there was nothing to count."]
    if scores.notes_without_patient:
        lines += [
            "",
            f"Notes with no patient, each counted as its own: {scores.notes_without_patient:,}. If some share a "
            "patient, the interval and the bounds are too narrow.",
        ]
    return "\n".join(lines)


def _cells(matches: Matches) -> str:
    precision, recall, f1 = (_cell(value, ".4f") for value in (matches.precision, matches.recall, matches.f1))
    return f"{precision:>9}  {recall:>6}  {f1:>6}  {matches.gold:7,}"


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _percent(value: float | None) -> str:
    return _NOT_COMPUTABLE if value is None else f"{value:.2%}"


def _share(share: Share) -> str:
    bound = f"at most {_percent(share.upper_bound)}, with 95% confidence"
    return f"{_percent(share.share)} ({share.count:,} of {share.total:,}; {bound})"
