from apps.disclosures.models.fingerprints import CopyNote, Marking, Probe
from apps.disclosures.models.incidents import Exposure, Incident
from apps.disclosures.models.register import Copy, Disclosure, Event, Link, Stage, Transfer
from apps.disclosures.models.rights import Deletion, Erasure

__all__ = [
    "Copy",
    "CopyNote",
    "Deletion",
    "Disclosure",
    "Erasure",
    "Event",
    "Exposure",
    "Incident",
    "Link",
    "Marking",
    "Probe",
    "Stage",
    "Transfer",
]
