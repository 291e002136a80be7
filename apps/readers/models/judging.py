"""A study in which people judge whether notes are real or synthetic. It holds no text."""

from django.db import models

from apps.base.models import Record
from apps.corpora.models import Corpus, Note, Provenance
from apps.readers.core.verdicts import Answer
from apps.readers.models.readers import Reader
from apps.readers.models.studies import Study

# Of how notes are paired, and of how an excerpt is made from a note and its count of words.
LINEUP_VERSION = 1


class Lineup(Record):
    """What a study's judges are shown. It never changes."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="lineup")
    released = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    label_field = models.CharField(max_length=200, blank=True, help_text="The one in which each pair is matched.")
    keep_lines = models.BooleanField()
    internal_only = models.BooleanField(help_text="Some of its synthetic notes are sealed, or may repeat originals.")
    cautions = models.JSONField(help_text="What may give the answers away, as it was known when they were drawn.")
    provenance = models.OneToOneField(Provenance, on_delete=models.RESTRICT, related_name="+")

    class Meta:
        verbose_name_plural = "“real or synthetic?” studies"

    def __str__(self) -> str:
        return f"line-up {self.id}"

    def sources(self) -> models.QuerySet[Corpus]:
        return Corpus.objects.filter(id__in=self.pairs.values("source"))


class Pair(Record):
    """A released and a synthetic note with one label, of which judges get the same number of words.

    Its id decides where each judge meets its notes, so no judge is ever given it.
    """

    lineup = models.ForeignKey(Lineup, on_delete=models.CASCADE, related_name="pairs", db_index=False)
    number = models.PositiveIntegerField()
    source = models.ForeignKey(Corpus, on_delete=models.RESTRICT, related_name="+")
    real = models.ForeignKey(Note, on_delete=models.RESTRICT, related_name="+")
    synthetic = models.ForeignKey(Note, on_delete=models.RESTRICT, related_name="+")
    words = models.PositiveIntegerField()

    class Meta:
        ordering = ["number"]
        verbose_name_plural = "“real or synthetic?” studies"
        constraints = [models.UniqueConstraint(fields=["lineup", "number"], name="one_pair_a_number")]

    def __str__(self) -> str:
        return f"pair {self.number}"


class Verdict(models.Model):
    """One judge's answers on one note of a pair. Each is saved as it is given, so some may be missing."""

    reader = models.ForeignKey(Reader, on_delete=models.CASCADE, related_name="verdicts", db_index=False)
    pair = models.ForeignKey(Pair, on_delete=models.CASCADE, related_name="verdicts")
    is_real = models.BooleanField(help_text="Confidential: which of the pair it is about.")

    called_real = models.BooleanField(null=True)
    confidence = models.PositiveSmallIntegerField(null=True)
    readability = models.PositiveSmallIntegerField(null=True)
    coherence = models.PositiveSmallIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reader", "pair", "is_real"], name="one_verdict_a_note")]

    def __str__(self) -> str:
        return f"verdict {self.pk}"

    @property
    def answer(self) -> Answer | None:
        """Once it is whole."""
        given = [getattr(self, name) for name in Answer._fields]
        return None if None in given else Answer(*given)
