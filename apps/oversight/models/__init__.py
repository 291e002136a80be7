from apps.oversight.models.policies import PolicyChange
from apps.oversight.models.requests import Decision, Recipient, Request
from apps.oversight.models.samples import AuditResult, AuditSample, SampledNote

__all__ = ["AuditResult", "AuditSample", "Decision", "PolicyChange", "Recipient", "Request", "SampledNote"]
