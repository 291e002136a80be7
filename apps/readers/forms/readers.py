from typing import Any

from django import forms

from apps.accounts.models import User
from apps.readers import wording
from apps.readers.core.marks import CONFIDENCES, LONGEST_REASON
from apps.readers.models import Arm, Study
from apps.readers.services.enrolling import Place


class MemberField(forms.ModelChoiceField[User]):
    def label_from_instance(self, obj: User) -> str:
        return f"{obj.name} ({obj.username})"


class PlaceForm(forms.Form):
    invitee = forms.CharField(
        label="Whom the link is for", max_length=150, required=False, help_text="A reminder for you, until they join."
    )
    arm = forms.ChoiceField(
        choices={Arm.RELEASE.value: "With surrogates", Arm.CONTROL.value: "Redacted: the control arm"},
        label="They read the notes",
        help_text="Under redaction every leak shows, so a control arm measures how much hiding adds.",
    )
    admitted = forms.BooleanField(
        label="Admit them even if they have seen the originals",
        required=False,
        help_text="As a manager or an annotator has. The results then say so beside their name.",
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.corpora = {f"corpus-{corpus.id}": corpus for corpus in study.corpora.all()}
        others = study.project.members().exclude(id__in=study.readers.exclude(user=None).values("user"))
        self.fields["user"] = MemberField(others, label="Reader", required=False, empty_label="Someone new, by a link")
        sides = {"external": "External to its institution", "internal": "Internal to its institution"}
        sides |= {"": "Does not read it"} if len(self.corpora) > 1 else {}
        for name, corpus in self.corpora.items():
            self.fields[name] = forms.ChoiceField(label=corpus.name, choices=sides, initial="external", required=False)
        self.order_fields(["user", "invitee", *self.corpora])

    @property
    def place(self) -> Place:
        given = self.cleaned_data
        internal, external = (
            [corpus for name, corpus in self.corpora.items() if given[name] == side]
            for side in ("internal", "external")
        )
        return Place(internal, external, given["arm"], given["admitted"])


class AgreementForm(forms.Form):
    accept = forms.BooleanField(
        label="I accept these terms", error_messages={"required": "You can take part only if you accept the terms."}
    )


class ClosingForm(forms.Form):
    methods = forms.MultipleChoiceField(
        label="What did you do?", choices=wording.METHODS, required=False, widget=forms.CheckboxSelectMultiple
    )
    account = forms.CharField(
        label="What gave leaks away, and what misled you?",
        max_length=wording.LONGEST_ACCOUNT,
        required=False,
        widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
    )
    difficulty = forms.TypedChoiceField(
        label="How hard was it to tell leaks from surrogates?",
        choices=wording.DIFFICULTIES,
        coerce=int,
        widget=forms.RadioSelect,
    )
    outside_help = forms.BooleanField(
        label="I looked in a health record, or conferred with another reader",
        required=False,
        help_text="It is better to say so: the results are then read with that in mind.",
    )


class MarkForm(forms.Form):
    """One row of a reader's list of marks."""

    number = forms.IntegerField(min_value=1)
    revision = forms.IntegerField(min_value=0)
    start = forms.IntegerField()
    end = forms.IntegerField()
    label = forms.CharField()
    confidence = forms.ChoiceField(choices=CONFIDENCES)
    reason = forms.CharField(max_length=LONGEST_REASON, required=False)
    remove = forms.BooleanField(required=False)
