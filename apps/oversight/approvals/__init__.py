"""Requests, an officer's decisions on them, and the gate that lets nothing leave without one."""

from apps.oversight.approvals.deciding import on_decision
from apps.oversight.approvals.reviews import Objection, excepted, objector
from apps.oversight.approvals.standings import Standing, requests_by_corpus, standing, standings

__all__ = [
    "Objection",
    "Standing",
    "excepted",
    "objector",
    "on_decision",
    "requests_by_corpus",
    "standing",
    "standings",
]
