"""The demo's experiment: the built-in rules against the CRF."""

from apps.corpora.models import Layer
from apps.demo.waiting import completed
from apps.jobs.models import UNFINISHED
from apps.lab.models import Experiment
from apps.lab.plans import Contender, Plan
from apps.lab.services import EXPERIMENT, start_experiment

NAME = "Rules against the CRF"


def play(layer: Layer) -> Experiment:
    """Run it as whoever made the layer, unless it has been run or is running."""
    project = layer.corpus.project
    done = project.experiments.filter(gold=layer, name=NAME)
    if not done.exists():
        # Three folds and not the usual ten, so that the demo is soon ready.
        plan = Plan(layer, [Contender.of("rules"), Contender.of("crf")], folds=3, by_size=True, use_known=False)
        running = project.jobs.filter(kind=EXPERIMENT, state__in=UNFINISHED, arguments__name=NAME).first()
        completed(running or start_experiment(actor=layer.created_by, plan=plan, name=NAME))
    return done.latest("created_at")
