"""Figures about labelled conversations, as one HTML page and as CSV files."""

from annotate.report.page import Report, require_report_path
from annotate.report.reading import build

__all__ = ["Report", "build", "require_report_path"]
