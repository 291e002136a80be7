"""The demo's privacy budget, and a `terms` generator with a corpus."""

from apps.budget.services import set_limit
from apps.corpora.models import Corpus
from apps.demo.waiting import completed
from apps.jobs.models import UNFINISHED
from apps.projects.models import Role
from apps.synthesis.models import Generator
from apps.synthesis.proposals import Proposal
from apps.synthesis.services import start_generator, start_writing


def play(corpus: Corpus) -> Generator:
    """Run as whoever imported `corpus`. A second call spends nothing more, unless the first run did not finish."""
    project, manager = corpus.project, corpus.created_by
    if not project.budget_limits.exists() and (officer := project.people(Role.OFFICER).first()):
        set_limit(actor=officer, project=project, epsilon=20, reason="Room for the demo's run, and for some of yours.")
    generators = project.generators.filter(source=corpus)
    if not generators.filter(stated__isnull=False).exists():
        running = generators.filter(charge__job__state__in=UNFINISHED).first()
        # With no label, since these few patients could not pay for one. Its page warns that they are too few.
        completed((running or start_generator(actor=manager, proposal=Proposal(corpus, "terms", 8))).job)
    generator = generators.filter(stated__isnull=False).earliest("created_at")
    if not generator.published().exists():
        # With fewer, the bound on copying could meet no tier of the policy, however little they copy.
        completed(start_writing(actor=manager, generator=generator, count=200, name="Synthetic terms"))
    return generator
