"""The report for an expert's determination, as a self-contained page and as a PDF."""

from apps.oversight.report.building import document_of
from apps.oversight.report.files import WRITERS, send_report
from apps.oversight.report.making import made_differently
from apps.oversight.report.matters import matter_for

__all__ = ["WRITERS", "document_of", "made_differently", "matter_for", "send_report"]
