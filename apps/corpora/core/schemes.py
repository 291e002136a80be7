"""Label schemes: which labels exist, and the kind of identifier that each stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from apps.base.core.documents import read_json
from apps.base.core.errors import InputError
from apps.corpora.core import builtin_schemes
from apps.corpora.core.kinds import Kind

SCHEME_FILE_VERSION = 1

# Where a scheme has no label for a kind, the kind that covers it.
_BROADER = {
    Kind.PATIENT_NAME: (Kind.OTHER_NAME,),
    Kind.CLINICIAN_NAME: (Kind.OTHER_NAME, Kind.PATIENT_NAME),
    Kind.OTHER_NAME: (Kind.PATIENT_NAME,),
    Kind.LOCATION: (Kind.CITY,),
    **dict.fromkeys(
        (Kind.STREET, Kind.CITY, Kind.STATE, Kind.COUNTRY, Kind.POSTAL_CODE, Kind.ORGANISATION), (Kind.LOCATION,)
    ),
    **dict.fromkeys((Kind.USERNAME, Kind.PHONE, Kind.EMAIL, Kind.URL, Kind.IP_ADDRESS), (Kind.IDENTIFIER,)),
}


@dataclass(frozen=True, slots=True)
class Scheme:
    """`kinds` maps each label to its kind, in the order in which the labels are shown."""

    name: str
    kinds: Mapping[str, Kind]

    def kind_of(self, label: str) -> Kind:
        """The label's kind in this scheme or else in any built-in one, in any case. Unknown labels are `OTHER`."""
        own = self.find(label)
        return self.kinds[own] if own else _KNOWN.get(label.upper(), Kind.OTHER)

    def find(self, label: str) -> str | None:
        """This scheme's own spelling of a label."""
        if label in self.kinds:
            return label
        return next((own for own in self.kinds if own.casefold() == label.casefold()), None)

    def label_for(self, kind: Kind) -> str | None:
        """The first label of this kind, or else of a kind that covers it."""
        for wanted in (kind, *_BROADER.get(kind, ())):
            for label, own in self.kinds.items():
                if own == wanted:
                    return label
        return None


BUILTIN_LABELS = {
    "hipaa": builtin_schemes.HIPAA,
    "i2b2-2006": builtin_schemes.I2B2_2006,
    "i2b2-2014": builtin_schemes.I2B2_2014,
    "meddocan": builtin_schemes.MEDDOCAN,
}
BUILTIN_TITLES = {"hipaa": "HIPAA", "i2b2-2006": "i2b2 2006", "i2b2-2014": "i2b2 2014", "meddocan": "MEDDOCAN"}
BUILTIN = {name: Scheme(name, {label: kind for label, kind, _ in labels}) for name, labels in BUILTIN_LABELS.items()}
DEFAULT_SCHEME = BUILTIN["hipaa"]

_KNOWN = {
    **{kind.upper(): kind for kind in Kind},
    **{label: kind for kind, labels in builtin_schemes.SYNONYMS.items() for label in labels.split()},
    **{label: kind for scheme in BUILTIN.values() for label, kind in scheme.kinds.items()},
}


def load_scheme(name_or_path: str) -> Scheme:
    """A built-in scheme by name, or a JSON file: `{"version": 1, "labels": {"PT": "patient_name"}}`."""
    if scheme := BUILTIN.get(name_or_path.lower().replace("_", "-").replace(" ", "-")):
        return scheme
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(f"is neither a file nor a built-in scheme ({', '.join(BUILTIN)})", path)
    document = read_json(path)
    labels = document.get("labels") if isinstance(document, dict) else None
    if not isinstance(labels, dict) or not labels:
        raise InputError('a scheme needs "labels", which maps each label to its kind', path)
    if document.get("version", SCHEME_FILE_VERSION) != SCHEME_FILE_VERSION:
        raise InputError(f"this release reads scheme files of version {SCHEME_FILE_VERSION} only", path)
    for label, kind in labels.items():
        if not label.strip():
            raise InputError("a label is empty", path)
        if kind not in list(Kind):
            raise InputError(f"label {label} has an unknown kind; use one of {', '.join(Kind)}", path)
    return Scheme(path.stem, {label: Kind(kind) for label, kind in labels.items()})
