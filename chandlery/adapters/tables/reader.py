"""Reads a table through a worker process, since no driver limits what a server can send."""

import json
import subprocess
from dataclasses import asdict

from chandlery.adapters.isolated_python import isolated_python_command
from chandlery.adapters.tables.query import TableQuery
from chandlery.contract.errors import refusal
from chandlery.contract.reasons import Reason
from chandlery.contract.text import sanitize_text


def read_table(query: TableQuery) -> list[list[str]]:
    """Returns all rows, with NULL as empty text, or raises `RefusedError`: never only some."""
    command, environment = isolated_python_command("chandlery.adapters.tables.worker")
    try:
        process = subprocess.run(
            command,
            input=json.dumps(asdict(query)).encode(),
            capture_output=True,
            env=environment,
            timeout=query.timeout_seconds,
            check=True,
        )
        result = json.loads(process.stdout)
    except subprocess.TimeoutExpired:
        limit = f"{query.timeout_seconds:g} seconds"
        result = {"error": f"{query.host} did not give the table within {limit}."}
    except subprocess.CalledProcessError:
        result = {"error": f"What {query.host} sent could not be read."}
    if "error" in result:
        raise refusal(Reason.DATABASE_CONNECTION_FAILED, sanitize_text(result["error"]))
    rows: list[list[str]] = result["rows"]
    return rows
