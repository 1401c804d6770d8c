"""A `.env` that a POSIX shell and python-dotenv read to the same values."""

import re
from collections.abc import Mapping

from chandlery.cli.client.errors import CliError, ExitCode

# The two share no escape for these, but both expand `${NAME}`, once.
_PLACEHOLDER_VARIABLES = {"$": "CHANDLERY_DOLLAR", "`": "CHANDLERY_BACKTICK"}
_SPECIAL_CHARACTERS = re.compile(r'[\\"$`]')
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def to_env_variables(values: Mapping[str, str], prefix: str) -> dict[str, str]:
    """Turns keys into variable names: `ca.crt` with the prefix `orders` is `ORDERS_CA_CRT`."""
    keys: dict[str, str] = {}
    for key in sorted(values):
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", f"{prefix} {key}")
        name = "_".join(re.findall(r"[A-Za-z0-9]+", spaced)).upper()
        name = name if name[:1].isalpha() else f"_{name}"
        if (other := keys.setdefault(name, key)) != key:
            raise CliError(
                ExitCode.OTHER, f"“{other}” and “{key}” would both be {name}. Use -o json."
            )
    return {name: values[key] for name, key in keys.items()}


def render_env_file(variables: Mapping[str, str]) -> str:
    lines, needed = [], set[str]()
    for name, value in variables.items():
        if match := _CONTROL_CHARACTERS.search(value):
            message = f"{name} holds U+{ord(match[0]):04X}, which a .env cannot carry. Use -o json."
            raise CliError(ExitCode.OTHER, message)
        if re.search(r"['\\]|\$\{", value):
            needed |= _PLACEHOLDER_VARIABLES.keys() & set(value)
            lines.append(f'{name}="{_SPECIAL_CHARACTERS.sub(_escape, value)}"')
        else:
            lines.append(f"{name}='{value}'")
    first = [f"{_PLACEHOLDER_VARIABLES[char]}='{char}'" for char in sorted(needed)]
    return "".join(f"{line}\n" for line in (*first, *lines))


def _escape(match: re.Match[str]) -> str:
    variable = _PLACEHOLDER_VARIABLES.get(match[0])
    return f"${{{variable}}}" if variable else f"\\{match[0]}"
