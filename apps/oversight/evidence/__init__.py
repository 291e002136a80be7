"""The dossiers of releases and synthetic corpora, gathered from the apps that measure them."""

from apps.oversight.evidence.access import hidden_from
from apps.oversight.evidence.gathering import amender, gather, gather_all

__all__ = ["amender", "gather", "gather_all", "hidden_from"]
