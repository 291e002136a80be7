"""Puts the gate before every way out."""

from apps.corpora.access import watcher
from apps.exports.services import approver, guard
from apps.oversight.approvals import gate, steps
from apps.readers import admission

__all__ = ["steps"]

approver(gate.find_approval)
guard(gate.require_approval)
watcher(gate.watch_notes)
admission.gate(gate.admit_reader)
