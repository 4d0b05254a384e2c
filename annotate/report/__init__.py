"""Figures about labelled conversations, as one HTML page and as CSV files."""

from annotate.report.page import Report, report_files, require_report_path
from annotate.report.reading import build

__all__ = ["Report", "build", "report_files", "require_report_path"]
