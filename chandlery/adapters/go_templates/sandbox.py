"""Renders templates in a worker process, which starts on demand and restarts if it dies."""

import json
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from cachetools import TTLCache

from chandlery.adapters.go_templates.limits import MAX_CPU_SECONDS
from chandlery.adapters.isolated_python import isolated_python_command
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.reasons import Reason
from chandlery.contract.text import sanitize_text

_TIMEOUT_MESSAGE = f"The template takes more than {MAX_CPU_SECONDS} seconds to render."
_MAX_TIMEOUTS, _BLOCK_SECONDS = 3, 60


class TemplateSandbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[str] | None = None
        self._timeout_counts: TTLCache[int, int] = TTLCache(1000, _BLOCK_SECONDS)

    def render(self, sources: Sequence[str], variables: Mapping[str, str]) -> list[str]:
        """Renders templates. A `RefusedError`'s field is the index of the failed one, if known."""
        results = self._call_worker(sources, variables)
        if results and "error" in results[-1]:
            raise refusal(
                Reason.RENDER_FAILED, sanitize_text(results[-1]["error"]), str(len(results) - 1)
            )
        return [result["text"] for result in results]

    def check_syntax(self, sources: Sequence[str]) -> list[str]:
        """Returns each template's parse error, or an empty string where there is none."""
        if not sources:
            return []
        try:
            results = self._call_worker(sources, None)
        except RefusedError as refused:
            return [str(refused), *[""] * (len(sources) - 1)]
        return [sanitize_text(result.get("error")) for result in results]

    def _call_worker(
        self, sources: Sequence[str], variables: Mapping[str, str] | None
    ) -> list[dict[str, str]]:
        key = hash(tuple(sources))
        with self._lock:
            # Otherwise one slow template, run for thousands of rows, would block all others.
            if self._timeout_counts.get(key, 0) >= _MAX_TIMEOUTS:
                raise refusal(Reason.RENDER_FAILED, _TIMEOUT_MESSAGE)
            for _ in range(2):  # An idle worker may have just exited.
                worker = self._worker = self._worker or _start_worker()
                assert worker.stdin is not None
                assert worker.stdout is not None
                with suppress(OSError):
                    print(json.dumps([sources, variables]), file=worker.stdin, flush=True)
                if (line := worker.stdout.readline()).endswith("\n"):
                    self._timeout_counts.pop(key, None)
                    results: list[dict[str, str]] = json.loads(line)
                    return results
                self._worker = None
                with suppress(OSError):
                    worker.communicate()
                if worker.wait() == -signal.SIGPROF:
                    self._timeout_counts[key] = self._timeout_counts.get(key, 0) + 1
                    raise refusal(Reason.RENDER_FAILED, _TIMEOUT_MESSAGE)
        raise refusal(
            Reason.RENDER_FAILED, "The process that renders templates ended without an answer."
        )


def _start_worker() -> "subprocess.Popen[str]":
    command, environment = isolated_python_command("chandlery.adapters.go_templates.worker")
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, encoding="ascii")


SANDBOX = TemplateSandbox()
