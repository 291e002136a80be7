"""The search index, which `indexing` works out from the notes. Search gives the same results without it."""

from django.db import models

from apps.base.models import Record
from apps.corpora.models.notes import Corpus
from apps.jobs.models import Drafted


class Segment(Record, Drafted):
    """A run of a corpus's notes, in its own order. Which notes it holds never changes."""

    DELETED_AT_ONCE = 1  # Its slices may be 45 MB.

    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="+", db_index=False)
    version = models.PositiveSmallIntegerField(help_text="That of the buckets.")
    number = models.PositiveIntegerField()
    notes = models.BinaryField(help_text="Their primary keys, each in eight bytes, the lowest byte first.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "version", "number"], name="one_segment_a_number")]

    def __str__(self) -> str:
        return f"segment {self.id}"


class Slice(models.Model):
    """A bit for each note of a segment, set if the note has something in this bucket. No row means no such note.

    The buckets beyond those of `sieve` are the rows of `bloom`, with a word for each group of notes.
    """

    segment = models.ForeignKey(Segment, on_delete=models.CASCADE, related_name="+", db_index=False)
    bucket = models.PositiveSmallIntegerField()
    bits = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["segment", "bucket"], name="one_slice_a_bucket")]

    def __str__(self) -> str:
        return f"slice {self.pk}"
