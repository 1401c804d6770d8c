"""The process that renders: a line of JSON in, a line out.

gotpl counts output and steps, but a function can build a huge value in one step. So the kernel
holds this process to its memory and its processor time.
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
    MOST_BYTES_OF_MEMORY,
    MOST_CHARACTERS,
    MOST_STEPS,
    SECONDS,
)
from chandlery.contract.rules.registry.hosts import to_host

_IDLE_SECONDS = 300
# What these give differs from one call to the next, so every pass would rewrite the object.
_UNSTEADY = ("ago", "bcrypt", "durationRound", "encryptAES", "htpasswd", "randInt", "shuffle")


def _functions() -> dict[str, Any]:
    sprig = {
        name: each
        for name, each in hermetic_text_func_map().items()
        if name not in _UNSTEADY and not name.startswith("gen")
    }

    def from_json(text: str) -> object:
        parsed = sprig["fromJson"](text)
        return {} if parsed is None else parsed

    def trunc63(text: str) -> str:
        return text[:63]

    own = {"toHost": to_host, "trunc63": trunc63, "fromJson": from_json}
    return {**sprig, **missing_values.mended(sprig), **own}


_FUNCTIONS = _functions()
_POLICY = gotpl.SandboxPolicy.strict(
    allow_functions=_FUNCTIONS,
    default_budget=gotpl.ExecutionBudget(MOST_CHARACTERS, MOST_STEPS, 20, MOST_STEPS),
)


@lru_cache(maxsize=1024)
def _parsed(source: str) -> gotpl.Template:
    return gotpl.Template(source, functions=_FUNCTIONS, sandbox=_POLICY)


def _one(source: str, variables: dict[str, str] | None) -> dict[str, str]:
    try:
        template = _parsed(source)
        # A copy each time, since `set` changes it.
        text = "" if variables is None else template.render(dict(variables))
        text.encode()
    except Exception as error:
        starved = isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError)
        return {"error": "It needs too much memory." if starved else str(error)[:1000]}
    return {"text": text}


def _answer(sources: list[str], variables: dict[str, str] | None) -> list[dict[str, str]]:
    """With no variables they are only parsed."""
    results, length = [], 0
    for source in sources:
        results.append(_one(source, variables))
        if (length := length + len(results[-1].get("text", ""))) > MOST_CHARACTERS:
            results[-1] = {"error": f"It comes to more than {MOST_CHARACTERS:,} characters."}
        if variables is not None and "error" in results[-1]:
            break
    return results


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES_OF_MEMORY, MOST_BYTES_OF_MEMORY))
    while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0] and (line := sys.stdin.readline()):
        # Processor time, so that a busy machine fails nothing. Unhandled, the signal ends it all.
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        answer = _answer(*json.loads(line))
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
