"""Which console to call, and as whom: from the environment, or as `login` stored it."""

import json
import os
import re
import ssl
from dataclasses import asdict, dataclass, field, replace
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
_CERTIFICATE_PATTERN = re.compile(
    r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----", re.ASCII
)
_LOOPBACK_PATTERN = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")


@dataclass(frozen=True)
class ConsoleLogin:
    url: str
    token: str = field(repr=False)
    project: str = ""
    ca: str = field(default="", repr=False)
    """Certificates in PEM that are trusted for this console, besides the system's."""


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
        ca = _extract_certificates(str(stored["ca"]), "Its “ca”") if stored.get("ca") else ""
        return ConsoleLogin(normalize_console_url(url), clean_token(token), project.strip(), ca)
    except CliError as error:
        message = f"Cannot use {path}. {error} Run `chandlery login URL` again."
        raise CliError(ExitCode.NOT_LOGGED_IN, message) from error


def save_login(login: ConsoleLogin) -> None:
    path = login_file()
    make_folder(path.parent)
    fields = {key: value for key, value in asdict(login).items() if value or key != "ca"}
    write_private(path, json.dumps(fields, indent=2) + "\n")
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
    return replace(stored, token=clean_token(token), project="") if token else stored


def read_ca_file(path: Path) -> str:
    try:
        return _extract_certificates(path.read_bytes().decode(errors="replace"), str(path))
    except OSError as error:
        raise CliError(ExitCode.USAGE, f"Cannot read {path}: {error.strerror}.") from error


def _extract_certificates(text: str, source: str) -> str:
    """Returns only the certificates, so that a key in the same file is never stored."""
    certificates = "".join(f"{block}\n" for block in _CERTIFICATE_PATTERN.findall(text))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError) as error:
        raise CliError(ExitCode.USAGE, f"{source} is not a CA certificate in PEM.") from error
    return certificates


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
