from typing import Any

from django import forms

from apps.accounts.models import User
from apps.projects.models import Project, Role

MANAGED_ROLES = [(role.value, role.label) for role in Role if role != Role.OFFICER]


class DescriptionForm(forms.Form):
    name = forms.CharField(max_length=200)
    description = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 2}))


class InviteeForm(forms.Form):
    invitee = forms.CharField(label="For whom", required=False, max_length=150, help_text="Only as a reminder to you.")


class InvitationForm(InviteeForm):
    role = forms.ChoiceField(choices=MANAGED_ROLES, initial=Role.ANNOTATOR)


class PersonField(forms.ModelChoiceField[User]):
    def label_from_instance(self, obj: User) -> str:
        return f"{obj.name} ({obj.username})"


class RoleForm(forms.Form):
    prefix = "grant"

    user = PersonField(User.objects.none(), label="Person")
    role = forms.ChoiceField(choices=MANAGED_ROLES, initial=Role.ANNOTATOR)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["user"].queryset = project.members()  # type: ignore[attr-defined]


class AppointmentForm(forms.Form):
    user = PersonField(
        User.objects.filter(is_active=True), label="Person", required=False, empty_label="Someone new, by link"
    )
