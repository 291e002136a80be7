"""What erasure does about each field that can hold text. A test fails on a field that is not listed here."""

from enum import Enum
from typing import Any

from django.db import models


class Handling(Enum):
    REMOVED = "The patient's own rows are deleted or blanked, or the field has a step of its own."
    SCRUBBED = "It stays, with the patient's traces replaced. So does a field that is not listed."
    KEPT = "It holds codes, hashes, offsets, counts, or facts about staff and recipients."


_REMOVED = {
    "sessions.Session": "session_data",
    "corpora.Patient": "external_id",
    "corpora.Corpus": "meta_fields",
    "corpora.Note": "external_id patient_ref meta text folded",
    "corpora.Slice": "bits",
    "corpora.Entry": "labels data",
    "corpora.PatientRow": "names record_numbers attributes study_id",
    "formats.Upload": "name stored_choices stored_survey",
    "taggers.RuleSet": "data",
    "taggers.Evaluation": "first_leaks",
    "annotation.Item": "predicted answer gold",
    "annotation.Miss": "label",
    "annotation.Assignment": "spans",
    "annotation.Adjudication": "spans basis",
    "annotation.Change": "key data",
    "lab.Example": "group gold predicted",
    "releases.Release": "cohort selection",
    "releases.AnswerKey": "data scores",
    "releases.Plan": "cohort failures outlook",
    "releases.Finding": "reason label field",
    "releases.Fix": "text",
    "releases.OptOut": "patient",
    "readers.StudyCorpus": "scripted",
    "readers.StudyNote": "text folded key",
    "attacks.Accusation": "attacker kind",
    "oversight.SampledNote": "spans leaks",
    "disclosures.Marking": "tenth variants",
    "disclosures.CopyNote": "data",
}
_SCRUBBED = {
    "projects.Project": "name description",
    "notices.Notice": "title",
    "jobs.Job": "title arguments step error summary notices result",
    "corpora.Provenance": "settings",
    "corpora.Corpus": "name",
    "corpora.Layer": "name",
    "taggers.Tagger": "name notices",
    "budget.Limit": "reason",
    "budget.Charge": "name source_name",
    "annotation.Batch": "name",
    "annotation.GoldVersion": "comment",
    "annotation.Guidelines": "general labels comment",
    "annotation.Question": "text answer",
    "lab.Experiment": "name",
    "lab.Analysis": "name figures",
    "releases.Release": "title",
    "releases.Plan": "title",
    "synthesis.Generator": "name planned warnings stated",
    "synthesis.Output": "label",
    "readers.Study": "name terms",
    "readers.StudyCorpus": "name tagger_name",
    "readers.Reader": "agreement answers",
    "readers.Sheet": "data",
    "readers.Lineup": "cautions",
    "attacks.Attack": "summary figures cautions",
    "comparison.Trial": "name source_name designed",
    "comparison.Comparison": "name chosen",
    "comparison.Measurement": "figures earlier_flags",
    "comparison.SweepRun": "name refusal",
    "oversight.PolicyChange": "reason",
    "oversight.Request": "subject_name purpose agreement_name frozen_dossier frozen_verdict",
    "oversight.Decision": "reason justification exceptions",
    "oversight.AuditResult": "data",
    "disclosures.Event": "details",
    "disclosures.Incident": "report conclusion",
}
_KEPT = {
    "sessions.Session": "session_key",
    "audit.Entry": "action details mac",
    "projects.Project": "language",
    "projects.Invitation": "invitee digest",
    "notices.Notice": "url once",
    "jobs.Job": "kind link",
    "corpora.Label": "name title key",
    "corpora.Provenance": "method inputs",
    "corpora.Tombstone": "digest",
    "corpora.Corpus": "fingerprint",
    "corpora.Note": "digest",
    "corpora.Segment": "notes",
    "corpora.Layer": "label_counts fingerprint",
    "corpora.StaffRow": "person external_id name attributes",
    "jobs.Part": "basis machine result",
    "formats.Shape": "format delimiter headers roles",
    "taggers.RuleSet": "fingerprint",
    "taggers.Tagger": "engine path fingerprint curve",
    "taggers.Evaluation": "scores",
    "annotation.Batch": "field",
    "annotation.GoldVersion": "digest",
    "lab.Analysis": "engine settings trials by_patient cohort",
    "releases.Release": "policy keep_meta left_out kinds key_fingerprint key_lists budget counts finding_counts",
    "releases.Plan": "policy keep_meta left_out",
    "releases.Measurement": "gold_fingerprint figures",
    "releases.Fix": "label",
    "releases.OwnPolicy": "title data",
    "synthesis.Generator": "path fingerprint",
    "synthesis.Output": "sampling",
    "readers.Study": "kinds",
    "readers.StudyCorpus": "kinds policy counts candidates smaller",
    "readers.Reader": "seen began seconds",
    "readers.Sheet": "changes",
    "readers.Lineup": "label_field",
    "comparison.Trial": "source_fingerprint basis outcomes",
    "comparison.Measurement": "group places",
    "oversight.PolicyChange": "data changes",
    "oversight.Recipient": "name contact",
    "oversight.Request": "subject_type version_hash irb_number agreement_sha256",
    "oversight.Decision": "version_hash evidence_hash",
    "oversight.AuditSample": "sizes kinds",
    "oversight.SampledNote": "counts",
    "oversight.AuditResult": "basis",
    "disclosures.Disclosure": "reminded",
    "disclosures.Copy": "format sha256 withdrawn_because",
    "disclosures.Link": "digest",
    "disclosures.Transfer": "sha256",
    "disclosures.Event": "exceptions",
    "disclosures.Incident": "places",
    "disclosures.Erasure": "notes taggers uploads counts",
    "disclosures.Deletion": "name error",
}
# These are about accounts and signing in.
_WITHOUT_PATIENTS = ("accounts", "auth", "axes", "contenttypes")

LISTED = {
    f"{model}.{name}": handling
    for handling, table in ((Handling.REMOVED, _REMOVED), (Handling.SCRUBBED, _SCRUBBED), (Handling.KEPT, _KEPT))
    for model, names in table.items()
    for name in names.split()
}


def text_fields(model: type[models.Model]) -> "dict[str, models.Field[Any, Any]]":
    """By their full names. A field with choices holds only those."""
    kinds = (models.CharField, models.TextField, models.JSONField, models.BinaryField, models.FileField)
    fields = () if model._meta.app_label in _WITHOUT_PATIENTS else model._meta.concrete_fields
    return {f"{model._meta.label}.{one.name}": one for one in fields if isinstance(one, kinds) and not one.choices}


def scrubbed_fields(model: type[models.Model]) -> "list[models.Field[Any, Any]]":
    fields = text_fields(model)
    return [field for name, field in fields.items() if LISTED.get(name, Handling.SCRUBBED) == Handling.SCRUBBED]
