"""The label that a find of some kind is given."""

from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import Scheme


def label_for(scheme: Scheme, kind: Kind) -> str:
    """The scheme's label, or else the kind's own name, which every scheme understands. No find is ever dropped."""
    return scheme.label_for(kind) or kind.upper()
