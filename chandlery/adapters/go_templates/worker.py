"""The worker process that renders templates: one line of JSON in, one line out.

gotpl counts output and steps, but a function can build a huge value in one step. So the kernel
limits this process's memory and CPU time.
"""

import json
import resource
import select
import signal
import sys
from functools import lru_cache
from typing import Any

import gotpl
from gotpl.funcs.sprig import hermetic_text_func_map

from chandlery.adapters.go_templates import missing_values
from chandlery.adapters.go_templates.limits import (
    MAX_CHARACTERS,
    MAX_CPU_SECONDS,
    MAX_MEMORY_BYTES,
    MAX_STEPS,
)
from chandlery.contract.rules.registry.hosts import extract_host

_IDLE_TIMEOUT_SECONDS = 300
# Their results differ between calls, so every reconcile would rewrite the object.
_NONDETERMINISTIC_FUNCTIONS = (
    "ago",
    "bcrypt",
    "durationRound",
    "encryptAES",
    "htpasswd",
    "randInt",
    "shuffle",
)


def _build_functions() -> dict[str, Any]:
    sprig = {
        name: function
        for name, function in hermetic_text_func_map().items()
        if name not in _NONDETERMINISTIC_FUNCTIONS and not name.startswith("gen")
    }

    def from_json(text: str) -> object:
        parsed = sprig["fromJson"](text)
        return {} if parsed is None else parsed

    def trunc63(text: str) -> str:
        return text[:63]

    custom = {"toHost": extract_host, "trunc63": trunc63, "fromJson": from_json}
    return {**sprig, **missing_values.patched_functions(sprig), **custom}


_FUNCTIONS = _build_functions()
_POLICY = gotpl.SandboxPolicy.strict(
    allow_functions=_FUNCTIONS,
    default_budget=gotpl.ExecutionBudget(MAX_CHARACTERS, MAX_STEPS, 20, MAX_STEPS),
)


@lru_cache(maxsize=1024)
def _parse_template(source: str) -> gotpl.Template:
    return gotpl.Template(source, functions=_FUNCTIONS, sandbox=_POLICY)


def _render_one(source: str, variables: dict[str, str] | None) -> dict[str, str]:
    try:
        template = _parse_template(source)
        # A copy each time, since `set` changes it.
        text = "" if variables is None else template.render(dict(variables))
        text.encode()
    except Exception as error:
        starved = isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError)
        return {"error": "The template needs too much memory." if starved else str(error)[:1000]}
    return {"text": text}


def _render_all(sources: list[str], variables: dict[str, str] | None) -> list[dict[str, str]]:
    """Renders templates until one fails. With no variables, it only parses them all."""
    results, length = [], 0
    for source in sources:
        results.append(_render_one(source, variables))
        if (length := length + len(results[-1].get("text", ""))) > MAX_CHARACTERS:
            results[-1] = {"error": f"The output comes to more than {MAX_CHARACTERS:,} characters."}
        if variables is not None and "error" in results[-1]:
            break
    return results


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    while select.select([sys.stdin], [], [], _IDLE_TIMEOUT_SECONDS)[0] and (
        line := sys.stdin.readline()
    ):
        # CPU time, so that a busy machine fails nothing. The unhandled signal kills the process.
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        answer = _render_all(*json.loads(line))
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
