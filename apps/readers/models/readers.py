from django.db import models
from django.urls import reverse

from apps.accounts.models import User
from apps.base.models import Record
from apps.projects.models import Invitation
from apps.readers.core import marks
from apps.readers.models.studies import Arm, Study, StudyCorpus, StudyNote

STAGES = (1, 2)
PRACTICE = 0  # The stage before them.


class Phase(models.TextChoices):
    """What a reader has to do next, in order. A judge goes from the agreement to stage 1, and is then done."""

    AGREEMENT = "agreement", "Agreement"
    LESSON = "lesson", "Lesson"
    PRACTICE = "practice", "Practice"
    STAGE_1 = "stage-1", "Stage 1"
    STAGE_2 = "stage-2", "Stage 2"
    CLOSING = "closing", "Closing questions"
    DONE = "done", "Finished"


_STAGE_OF = {Phase.PRACTICE.value: PRACTICE, Phase.STAGE_1.value: 1, Phase.STAGE_2.value: 2}


class Reader(Record):
    """One person's part in a study or, until its link is used, the place that is kept for them."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="readers")
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    invitation = models.OneToOneField(Invitation, null=True, on_delete=models.SET_NULL, related_name="+")
    arm = models.CharField(max_length=16, choices=Arm.choices, default=Arm.RELEASE)
    internal = models.BooleanField(default=False, help_text="For a judge. A reader is so or not for each corpus.")
    admitted = models.BooleanField(default=False, help_text="May read though they have seen the originals.")
    seen = models.JSONField(default=list, help_text="The ways in which they had seen the originals while reading.")
    withdrawn = models.BooleanField(default=False)

    phase = models.CharField(max_length=16, choices=Phase.choices, default=Phase.AGREEMENT)
    began = models.JSONField(default=dict, help_text="When each phase began.")
    seconds = models.JSONField(default=dict, help_text="The active time in each phase.")
    agreement = models.TextField(blank=True, help_text="The words that they accepted.")
    answers = models.JSONField(null=True, help_text="To the closing questions. They may quote the notes.")

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_reader_a_person")]

    def __str__(self) -> str:
        return f"reader {self.id}"

    def get_absolute_url(self) -> str:
        name = "readers:judging" if self.study.is_judging else "readers:task"
        return reverse(name, args=[self.study.project_id, self.study_id])

    @property
    def name(self) -> str:
        if self.user:
            return self.user.name
        return (self.invitation and self.invitation.invitee) or "Someone invited"

    @property
    def link_is_open(self) -> bool:
        return self.invitation_id is not None and Invitation.objects.open().filter(id=self.invitation_id).exists()

    @property
    def stage(self) -> int | None:
        """The one in which they can mark now."""
        return _STAGE_OF.get(self.phase)

    def has_passed(self, phase: str) -> bool:
        return Phase.values.index(self.phase) > Phase.values.index(phase)

    def has_handed_in(self, stage: int) -> bool:
        return self.has_passed(f"stage-{stage}")

    @property
    def finished(self) -> bool:
        """The closing questions change no score, so they are not waited for."""
        return self.has_handed_in(2)


class Reading(models.Model):
    """A corpus that a reader is to read. They know it by its `position` among their own."""

    reader = models.ForeignKey(Reader, on_delete=models.CASCADE, related_name="readings", db_index=False)
    corpus = models.ForeignKey(StudyCorpus, on_delete=models.CASCADE, related_name="readings")
    position = models.PositiveSmallIntegerField()
    internal = models.BooleanField(help_text="To the institution that the notes come from.")
    best_recall = models.FloatField(null=True, help_text="Of one kind, as handed in. Null if it was never stored.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["reader", "corpus"], name="one_reading_a_corpus")]

    def __str__(self) -> str:
        return f"reading {self.pk}"


class Sheet(models.Model):
    """A reader's marks on one note in one stage. A change names the revision that it was made to."""

    reading = models.ForeignKey(Reading, on_delete=models.CASCADE, related_name="sheets", db_index=False)
    stage = models.PositiveSmallIntegerField()
    note = models.ForeignKey(StudyNote, on_delete=models.CASCADE, related_name="+")
    data = models.JSONField(default=list)
    read = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)
    changes = models.JSONField(default=list, help_text="The keys of the latest, so that each is applied once.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reading", "stage", "note"], name="one_sheet_a_note")]

    def __str__(self) -> str:
        return f"sheet {self.pk}"

    @property
    def marks(self) -> list[marks.Mark]:
        return marks.load(self.data)
