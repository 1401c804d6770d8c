"""Which console to call, and as whom: from the environment, or as `login` stored it."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_config_path
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from chandlery.adapters.files import make_folder, write_private
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import parse_json_object

URL_VARIABLE, TOKEN_VARIABLE, PROJECT_VARIABLE = (
    "CHANDLERY_URL",
    "CHANDLERY_TOKEN",
    "CHANDLERY_PROJECT",
)
_LOOPBACK_PATTERN = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")


@dataclass(frozen=True)
class ConsoleLogin:
    url: str
    token: str = field(repr=False)
    project: str = ""


def login_file() -> Path:
    return user_config_path("chandlery") / "login.json"


def load_login() -> ConsoleLogin | None:
    path = login_file()
    if not path.exists():
        return None
    try:
        stored = parse_json_object(path.read_bytes(), "The file")
        url, token, project = (stored.get(key) or "" for key in ("url", "token", "project"))
        if not (url and token and all(isinstance(value, str) for value in (url, token, project))):
            raise CliError(ExitCode.USAGE, "The file needs “url” and “token”, as text.")
        return ConsoleLogin(normalize_console_url(url), clean_token(token), project.strip())
    except CliError as error:
        message = f"Cannot use {path}. {error} Run `chandlery login URL` again."
        raise CliError(ExitCode.NOT_LOGGED_IN, message) from error


def save_login(login: ConsoleLogin) -> None:
    path = login_file()
    make_folder(path.parent)
    write_private(path, json.dumps(asdict(login), indent=2) + "\n")
    path.chmod(0o600)  # A file with the same text is not replaced.


def current_login() -> ConsoleLogin:
    url, token = (os.environ.get(name, "").strip() for name in (URL_VARIABLE, TOKEN_VARIABLE))
    if url and token:
        return ConsoleLogin(normalize_console_url(url), clean_token(token))
    stored = load_login()
    if stored is None:
        message = (
            f"Not logged in. Run `chandlery login URL`, or set {URL_VARIABLE} and {TOKEN_VARIABLE}."
        )
        raise CliError(ExitCode.NOT_LOGGED_IN, message)
    if url and normalize_console_url(url) != stored.url:
        # A token goes only to the console that it was stored for.
        message = (
            f"{URL_VARIABLE} is {url}, but you are logged in to {stored.url}. Unset it, or log in."
        )
        raise CliError(ExitCode.NOT_LOGGED_IN, message)
    return ConsoleLogin(stored.url, clean_token(token)) if token else stored


def normalize_console_url(text: str) -> str:
    """Returns the console's origin, given any of its pages' URLs or a bare host."""
    try:
        parts = parse_url(text.strip() if "://" in text else f"//{text.strip()}")
    except LocationParseError:
        parts = None
    if not (parts and parts.host) or parts.auth or parts.scheme not in (None, "http", "https"):
        message = "Give the console's address, such as https://console.example.com."
        raise CliError(ExitCode.USAGE, message)
    scheme = parts.scheme or ("http" if _LOOPBACK_PATTERN.fullmatch(parts.host) else "https")
    return f"{scheme}://{parts.netloc}"


def is_unencrypted(url: str) -> bool:
    parts = parse_url(url)
    return parts.scheme == "http" and not _LOOPBACK_PATTERN.fullmatch(parts.host or "")


def clean_token(text: str) -> str:
    token = text.strip().strip("\"'")
    if not re.fullmatch(r"chy_\w+", token, re.ASCII):
        raise CliError(ExitCode.NOT_LOGGED_IN, "That is not a token. A token is one word, chy_….")
    return token
