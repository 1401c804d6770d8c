"""Builds file and CSV download responses."""

import csv
from collections.abc import Iterable, Sequence

from django.http import HttpResponse
from django.utils.http import content_disposition_header

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def escape_formula(cell: object) -> object:
    """Prevents CSV injection: a leading apostrophe keeps a spreadsheet from running a cell."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_PREFIXES)
    return f"'{cell}" if risky else cell


def attachment_response(name: str, content_type: str) -> HttpResponse:
    response = HttpResponse(content_type=content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


def csv_response(
    name: str, columns: Sequence[str], rows: Iterable[Iterable[object]]
) -> HttpResponse:
    response = attachment_response(name, "text/csv; charset=utf-8")
    writer = csv.writer(response)
    writer.writerow(columns)
    writer.writerows(map(escape_formula, row) for row in rows)
    return response
