"""A server can send without end, and no driver bounds that. A process can be bounded."""

import json
import subprocess
from dataclasses import asdict

from chandlery.adapters.isolated_python import isolated_python_command
from chandlery.adapters.tables.query import TableQuery
from chandlery.contract.errors import refusal
from chandlery.contract.reasons import Reason
from chandlery.contract.text import sanitize_text


def read_table(query: TableQuery) -> list[list[str]]:
    """Every row, with NULL as empty text, or else it raises `RefusedError`: never only some."""
    command, environment = isolated_python_command("chandlery.adapters.tables.worker")
    try:
        done = subprocess.run(
            command,
            input=json.dumps(asdict(query)).encode(),
            capture_output=True,
            env=environment,
            timeout=query.timeout_seconds,
            check=True,
        )
        answer = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        limit = f"{query.timeout_seconds:g} seconds"
        answer = {"error": f"{query.host} did not give the table within {limit}."}
    except subprocess.CalledProcessError:
        answer = {"error": f"What {query.host} sent could not be read."}
    if "error" in answer:
        raise refusal(Reason.DATABASE_CONNECTION_FAILED, sanitize_text(answer["error"]))
    rows: list[list[str]] = answer["rows"]
    return rows
