"""The REST API client: pagination, idempotent retries, and API errors as `CliError`."""

import json
import re
import ssl
from collections.abc import Mapping
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote, urlencode
from urllib.request import getproxies, proxy_bypass
from uuid import uuid4

import urllib3
from urllib3.exceptions import HTTPError, SSLError
from urllib3.util import parse_url

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import options_for_path
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import ConsoleLogin

_API_ROOT = "/api/v1/"
_PAGE_SIZE = 200
# Any request may be repeated, since each write carries an Idempotency-Key.
_RETRIES = urllib3.Retry(
    total=3,
    other=0,
    allowed_methods=None,
    status_forcelist=(429, 502, 503, 504),
    backoff_factor=0.2,
    raise_on_status=False,
)
# The controller gives up on an engine that is silent for ten minutes.
_DOWNLOAD_OPTIONS = {
    "preload_content": False,
    "retries": False,
    "timeout": urllib3.Timeout(connect=10, read=660),
}
_EXIT_CODES_BY_STATUS: dict[int, ExitCode] = {
    HTTPStatus.UNAUTHORIZED: ExitCode.NOT_LOGGED_IN,
    HTTPStatus.FORBIDDEN: ExitCode.FORBIDDEN,
    HTTPStatus.NOT_FOUND: ExitCode.NOT_FOUND,
    HTTPStatus.TOO_MANY_REQUESTS: ExitCode.UNAVAILABLE,
}


def build_path(*segments: str) -> str:
    for segment in segments:
        if "/" in segment or not segment.strip(".") or not segment.isprintable():
            raise CliError(ExitCode.USAGE, f"“{segment}” is not a name.")
    return "/".join(quote(segment, safe="") for segment in segments)


class ApiClient:
    def __init__(self, login: ConsoleLogin, *, fail_fast: bool = False) -> None:
        self.login, self._pool = login, _create_pool(login)
        self._retries = False if fail_fast else _RETRIES
        self._timeout = (
            urllib3.Timeout(total=2) if fail_fast else urllib3.Timeout(connect=10, read=60)
        )

    @cached_property
    def me(self) -> Json:
        return self.get("me")

    def get(self, path: str, **query: object) -> Json:
        return self._request("GET", _path_with_query(path, query))

    def list_all(self, path: str, **query: object) -> list[Json]:
        page = self.get(path, limit=_PAGE_SIZE, **query)
        items: list[Json] = page["items"]
        while page["next"] and page["items"]:
            page = self._request("GET", _API_ROOT + page["next"].removeprefix(_API_ROOT))
            items += page["items"]
        return items

    def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        key: str | None = None,
        etag: str | None = None,
        **query: object,
    ) -> Json:
        if key is not None and not re.fullmatch(r"[!-~]{1,255}", key):
            raise CliError(
                ExitCode.USAGE, "An idempotency key is 1 to 255 ASCII characters, no spaces."
            )
        headers = {"Idempotency-Key": key or uuid4().hex} | ({"If-Match": etag} if etag else {})
        return self._request(method, _path_with_query(path, query), body, headers)

    def open_download(self, path: str) -> urllib3.BaseHTTPResponse:
        """Returns a response whose body is still to be read. It is asked for only once."""
        response = self._open("POST", _API_ROOT + path, None, None, **_DOWNLOAD_OPTIONS)
        if response.status != HTTPStatus.OK:
            _parse_response(response, self.login.url, {})
        # Without chunks or a length, a body that was cut short would look complete.
        has_end = {"transfer-encoding", "content-length"} & set(map(str.lower, response.headers))
        if not (has_end and "Content-Disposition" in response.headers):
            response.close()
            message = f"{self.login.url} did not answer with a file whose end can be verified."
            raise CliError(ExitCode.UNAVAILABLE, message)
        return response

    def _request(
        self, method: str, address: str, body: Json | None = None, extra_headers: Json | None = None
    ) -> Json:
        response = self._open(method, address, body, extra_headers)
        return _parse_response(response, self.login.url, options_for_path(address))

    def _open(
        self,
        method: str,
        address: str,
        body: Json | None,
        extra_headers: Json | None,
        **options: Any,
    ) -> urllib3.BaseHTTPResponse:
        url = self.login.url
        headers = {"Authorization": f"Bearer {self.login.token}", "User-Agent": "chandlery"}
        if body is not None:
            headers["Content-Type"] = "application/json"
        defaults: dict[str, Any] = {"retries": self._retries, "timeout": self._timeout}
        try:
            return self._pool.request(
                method,
                url + address,
                body=None if body is None else json.dumps(body),
                headers=headers | (extra_headers or {}),
                redirect=False,
                **defaults | options,
            )
        except HTTPError as error:
            raise CliError(
                ExitCode.UNAVAILABLE, f"Cannot reach {url}: {_describe_error(error)}"
            ) from error


def _path_with_query(path: str, query: Mapping[str, object]) -> str:
    params = {key: "true" if value is True else value for key, value in query.items() if value}
    return f"{_API_ROOT}{path}?{urlencode(params, errors='replace')}".rstrip("?")


def _create_pool(login: ConsoleLogin) -> urllib3.PoolManager:
    parts, context = parse_url(login.url), None
    if login.ca:
        context = ssl.create_default_context()
        context.load_verify_locations(cadata=login.ca)
    proxy = getproxies().get("https") if parts.scheme == "https" else None
    if not proxy or proxy_bypass(parts.netloc or ""):
        return urllib3.PoolManager(ssl_context=context)
    try:
        proxy_url = parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=unquote(proxy_url.auth or "") or None)
        return urllib3.ProxyManager(proxy_url.url, proxy_headers=headers, ssl_context=context)
    except HTTPError as error:
        raise CliError(
            ExitCode.USAGE, "HTTPS_PROXY is not the address of an HTTP proxy."
        ) from error


def _describe_error(error: HTTPError) -> str:
    inner = getattr(error, "reason", None) or error
    if isinstance(inner, SSLError):
        return (
            f"{inner}. For a private CA, run `chandlery login URL --ca-file FILE`,"
            " or set SSL_CERT_FILE."
        )
    return f"{getattr(inner.__cause__, 'strerror', None) or inner.__cause__ or inner}."


def _parse_response(
    response: urllib3.BaseHTTPResponse, url: str, options: Mapping[str, str]
) -> Json:
    status = response.status
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and status < HTTPStatus.MULTIPLE_CHOICES:
        return body
    if not (isinstance(body, dict) and {"errors", "reason", "requestID"} <= body.keys()):
        moved = response.get_redirect_location()
        hint = f"The server redirects to {moved}." if moved else "Is that the console's address?"
        raise CliError(
            ExitCode.UNAVAILABLE, f"{url} answered {status}, not as Chandlery does. {hint}"
        )
    errors = ((options.get(e["field"], e["field"]), e["message"]) for e in body["errors"])
    message = "\n".join(f"{field}: {text}" if field else text for field, text in errors)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise CliError(ExitCode.UNAVAILABLE, f"{message} (request {body['requestID']})")
    if status == HTTPStatus.UNAUTHORIZED:
        message += f" Make a new one at {url}/account/tokens/"
    raise CliError(_EXIT_CODES_BY_STATUS.get(status, ExitCode.REFUSED), message, body["reason"])
