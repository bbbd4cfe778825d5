"""Figures, tables and the HTML page. Only `mcroc.report.figures` loads matplotlib."""
