"""A list of patients, pasted or uploaded."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from apps.base.core.errors import ClinSynthError
from apps.releases.core.patient_lists import LARGEST_FILE, ids_in, ids_in_file


class PatientListForm(forms.Form):
    """`cleaned_data["patients"]` is the ids from both fields, or `None` if both are empty."""

    patients = forms.CharField(
        label="Patient ids or record numbers",
        required=False,
        widget=forms.Textarea({"rows": 3, "autocomplete": "off", "spellcheck": "false"}),
        help_text="One a line.",
    )
    patient_file = forms.FileField(
        label="Or a file of them", required=False, help_text="Text, CSV or Excel, up to 10 MB."
    )

    def clean_patients(self) -> list[str] | None:
        return _read(ids_in, text) if (text := self.cleaned_data["patients"]) else None

    def clean_patient_file(self) -> None:
        upload = self.cleaned_data["patient_file"]
        if upload and "patients" in self.cleaned_data:
            ids = [*(self.cleaned_data["patients"] or ()), *_read(_ids_in_upload, upload)]
            self.cleaned_data["patients"] = list(dict.fromkeys(ids))
            # A browser forgets the file if the form comes back, and a second try would then take every patient.
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["patients"] = "\n".join(self.cleaned_data["patients"])


class OptOutForm(PatientListForm):
    def clean(self) -> None:
        if not self.errors and not self.cleaned_data["patients"]:
            raise forms.ValidationError("Paste the ids, or choose a file of them.")


def _ids_in_upload(upload: "UploadedFile[Any]") -> list[str]:
    with tempfile.TemporaryDirectory(dir=Path(settings.HOME) / "tmp") as folder:
        path = Path(folder) / "list"
        path.write_bytes(upload.read(LARGEST_FILE + 1))
        return ids_in_file(path)


def _read(read: Callable[[Any], list[str]], given: "str | UploadedFile[Any]") -> list[str]:
    try:
        ids = read(given)
    except ClinSynthError as error:
        raise forms.ValidationError(str(error)) from error
    if not ids:
        raise forms.ValidationError("The list has no ids.")
    return ids
