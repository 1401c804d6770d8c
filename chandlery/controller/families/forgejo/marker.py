"""Commits a file and reads it back, with nothing but a binding's Secret."""

import ssl
from base64 import b64encode
from collections.abc import Mapping

import urllib3

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json

_REPOSITORY, _FILE = "qualification", "word"
_TIMEOUT_SECONDS = 30


def call_api(login: Mapping[str, str], method: str, path: str, body: Json | None = None) -> str:
    trust = ssl.create_default_context(cadata=login["ca.crt"])
    headers = urllib3.make_headers(basic_auth=f"{login['username']}:{login['password']}")
    try:
        with urllib3.PoolManager(
            ssl_context=trust, retries=False, timeout=_TIMEOUT_SECONDS
        ) as pool:
            response = pool.request(method, f"{login['apiUrl']}/{path}", headers=headers, json=body)
    except urllib3.exceptions.HTTPError as error:
        raise ChandleryError(f"Forgejo at {login['apiUrl']}: {error}") from error
    text = response.data.decode(errors="replace")
    if response.status >= 300:
        raise ChandleryError(f"Forgejo answers {response.status} for {path}: {text[:200]}")
    return text


def write(login: Mapping[str, str], word: str) -> None:
    call_api(login, "POST", "user/repos", {"name": _REPOSITORY, "private": True, "auto_init": True})
    content = {"content": b64encode(word.encode()).decode()}
    call_api(login, "POST", f"repos/{login['username']}/{_REPOSITORY}/contents/{_FILE}", content)


def read(login: Mapping[str, str]) -> list[str]:
    return [call_api(login, "GET", f"repos/{login['username']}/{_REPOSITORY}/raw/{_FILE}")]
