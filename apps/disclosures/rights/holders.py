"""What holds some notes, or was made from them. Each takes any query of notes, erased ones too, and is one query."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from apps.corpora.models import Corpus, Entry, Note, Protection
from apps.projects.models import Project
from apps.readers.models import Pair, Study, StudyNote
from apps.releases.models import Release
from apps.synthesis.models import Generator, Output
from apps.taggers.models import Tagger, TrainingSet


def releases(project: Project, notes: QuerySet[Note]) -> QuerySet[Release]:
    return project.releases.filter(Exists(notes.filter(corpus=OuterRef("corpus"))))


def generators(project: Project, notes: QuerySet[Note]) -> QuerySet[Generator]:
    """The ledger says whom a run learnt from. One that failed has left no model."""
    read = notes.filter(
        corpus=OuterRef("source"), id__lte=OuterRef("last_note"), patient__charged__charge=OuterRef("charge")
    )
    return project.generators.filter(Exists(read), Q(stated__isnull=False) | Q(charge__settled_at=None))


def synthetic_corpora(project: Project, notes: QuerySet[Note]) -> QuerySet[Corpus]:
    outputs = Output.objects.filter(generator__in=generators(project, notes))
    return project.corpora.filter(id__in=outputs.values("corpus"))


def unguaranteed_corpora(project: Project, notes: QuerySet[Note]) -> QuerySet[Corpus]:
    """Synthetic notes that may repeat these. With a guarantee they would be much the same without any one patient."""
    return synthetic_corpora(project, notes).exclude(protection=Protection.PRIVATE)


def taggers(project: Project, notes: QuerySet[Note]) -> QuerySet[Tagger]:
    """An erased note has lost the entries that show this: see `Tagger.holds_erased`."""
    entries = Entry.objects.filter(layer=OuterRef("layer"), id__lte=OuterRef("last_entry"), note__in=notes.values("id"))
    in_time = entries.filter(Q(note__withheld_at=None) | Q(note__withheld_at__gte=OuterRef("read_at")))
    sets = TrainingSet.objects.filter(tagger__project=project).annotate(corpus=F("layer__corpus"))
    direct = Exists(in_time) | (Q(read_at=None) & Exists(entries))
    learnt = sets.filter(direct | Q(corpus__in=unguaranteed_corpora(project, notes).values("id")))
    return project.taggers.filter(id__in=learnt.values("tagger"))


def studies(project: Project, notes: QuerySet[Note]) -> QuerySet[Study]:
    attacked = StudyNote.objects.filter(source__in=notes.values("id")).values("corpus__study")
    judged = Pair.objects.filter(Q(real__in=notes.values("id")) | Q(source__in=unguaranteed_corpora(project, notes)))
    return project.studies.filter(Q(id__in=attacked) | Q(id__in=judged.values("lineup__study")))
