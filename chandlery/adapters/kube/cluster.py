"""A Kubernetes API client that works on plain JSON, for objects of any type."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import urllib3
import yaml
from kubernetes import client, config
from kubernetes.config.incluster_config import InClusterConfigLoader

from chandlery.adapters.kube import errors
from chandlery.adapters.kube.builtin import POD, SERVICE_ACCOUNT, get_api_type
from chandlery.contract.meta import ApiType, Json

_CONNECT_TIMEOUT_SECONDS = 3
_READ_TIMEOUT_SECONDS = 20
_PAGE_SIZE = 500
_FIELD_MANAGER = "chandlery"


class Cluster:
    def __init__(self, kubeconfig: Path | None) -> None:
        """With no kubeconfig, uses CHANDLERY_SERVICE_ACCOUNT if set, or else kubectl's rules."""
        self._kubeconfig = kubeconfig
        self._headers: dict[str, str] = {}
        self._field_manager = _FIELD_MANAGER
        self.api = client.ApiClient(self._load_configuration())

    def impersonate(self, subject: str, manager: str = _FIELD_MANAGER) -> Self:
        """Returns a client on the same connection whose requests are authorized as `subject`."""
        impersonating = copy(self)
        impersonating._headers = {"Impersonate-User": subject}
        impersonating._field_manager = manager
        return impersonating

    def get(self, api: ApiType, name: str, namespace: str = "") -> Json:
        return self.request("GET", _resource_path(api, namespace, name))

    def find(self, api: ApiType, name: str, namespace: str = "") -> Json | None:
        with suppress(errors.NotFoundError):
            return self.get(api, name, namespace)
        return None

    def list_pages(self, api: ApiType, namespace: str = "", selector: str = "") -> Iterator[Json]:
        query = {"limit": str(_PAGE_SIZE), "labelSelector": selector, "continue": ""}
        while True:
            page = self.request("GET", _resource_path(api, namespace), query=query)
            yield page
            query["continue"] = page["metadata"].get("continue", "")
            if not query["continue"]:
                return

    def items(self, api: ApiType, namespace: str = "", selector: str = "") -> list[Json]:
        return [
            item for page in self.list_pages(api, namespace, selector) for item in page["items"]
        ]

    def create(self, manifest: Json, *, dry_run: bool = False, api: ApiType | None = None) -> Json:
        path = _resource_path(
            api or get_api_type(manifest), manifest["metadata"].get("namespace", "")
        )
        return self.request("POST", path, manifest, self._write_query(dry_run=dry_run))

    def apply(
        self,
        manifest: Json,
        *,
        force: bool = True,
        dry_run: bool = False,
        api: ApiType | None = None,
    ) -> Json:
        """Does a server-side apply. Without `force`, another manager's field is a conflict."""
        query = self._write_query(dry_run=dry_run) | {"force": str(force).lower()}
        path, content_type = _manifest_path(manifest, api), "application/apply-patch+yaml"
        return self.request("PATCH", path, _encode_apply_body(manifest), query, content_type)

    def replace(self, manifest: Json, api: ApiType | None = None) -> Json:
        return self.request("PUT", _manifest_path(manifest, api), manifest, self._write_query())

    def replace_status(self, manifest: Json) -> Json:
        return self.request(
            "PUT", _manifest_path(manifest) + "/status", manifest, self._write_query()
        )

    def patch(
        self,
        api: ApiType,
        name: str,
        namespace: str,
        changes: Json,
        *,
        dry_run: bool = False,
        subresource: str = "",
    ) -> Json:
        """Sends a JSON merge patch. A `metadata.resourceVersion` in it makes it conditional."""
        path = _resource_path(api, namespace, name) + (f"/{subresource}" if subresource else "")
        return self.request(
            "PATCH",
            path,
            changes,
            self._write_query(dry_run=dry_run),
            "application/merge-patch+json",
        )

    def json_patch(self, api: ApiType, name: str, namespace: str, steps: list[Json]) -> Json:
        """Sends a JSON patch which, unlike a merge patch, can replace a whole map."""
        path = _resource_path(api, namespace, name)
        return self.request(
            "PATCH", path, steps, self._write_query(), "application/json-patch+json"
        )

    def delete(
        self,
        api: ApiType,
        name: str,
        namespace: str = "",
        uid: str = "",
        version: str = "",
        *,
        dry_run: bool = False,
    ) -> Json:
        """Deletes an object. Returns it while finalizers hold it, or a `Status` if it is gone."""
        expected = {
            key: value for key, value in (("uid", uid), ("resourceVersion", version)) if value
        }
        # A Job would leave its pods behind by default.
        options: Json = {"preconditions": expected, "propagationPolicy": "Background"}
        if dry_run:  # Beside a body, the query's `dryRun` is ignored.
            options["dryRun"] = ["All"]
        return self.request("DELETE", _resource_path(api, namespace, name), options)

    def read_pod_log(self, pod: str, namespace: str, container: str, lines: int) -> str:
        query = {"container": container, "tailLines": str(lines), "limitBytes": str(2**22)}
        path = _resource_path(POD, namespace, pod) + "/log"
        with self._open_response("GET", path, None, query, "", _READ_TIMEOUT_SECONDS) as response:
            return response.read().decode(errors="replace")

    def issue_token(self, account: str, namespace: str, seconds: int) -> str:
        path = _resource_path(SERVICE_ACCOUNT, namespace, account) + "/token"
        issued = self.request("POST", path, {"spec": {"expirationSeconds": seconds}})
        return str(issued["status"]["token"])

    def whoami(self) -> str:
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        result = self.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
        return str(result["status"]["userInfo"]["username"])

    def watch(
        self, api: ApiType, since: str, seconds: int, selector: str = "", namespace: str = ""
    ) -> Iterator[Json]:
        """Yields events for `seconds`. A longer silence raises `ClusterUnavailableError`."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": since,
            "timeoutSeconds": str(seconds),
            "labelSelector": selector,
        }
        with self._open_response(
            "GET", _resource_path(api, namespace), None, query, "", seconds + 5
        ) as response:
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise errors.from_status(event["object"])
                yield event

    def is_ready(self) -> bool:
        with suppress(errors.KubeError), self._open_response("GET", "/readyz", None, {}, "", 3):
            return True
        return False

    def request(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | bytes | None = None,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
    ) -> Json:
        with self._open_response(
            method, path, body, query or {}, content_type, _READ_TIMEOUT_SECONDS
        ) as response:
            result: Json = response.json()
            return result

    @contextmanager
    def _open_response(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | bytes | None,
        query: Mapping[str, str],
        content_type: str,
        read_seconds: int,
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        headers = self._headers | ({"Content-Type": content_type} if body else {})
        serialized = self.api.param_serialize(
            method,
            path,
            query_params=[(key, value) for key, value in query.items() if value],
            header_params=headers,
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            timeout = (_CONNECT_TIMEOUT_SECONDS, read_seconds)
            response = self.api.call_api(*serialized, _request_timeout=timeout).response
            with response:
                if response.status == HTTPStatus.UNAUTHORIZED:
                    # Tokens are renewed in the file; the next request uses the new one.
                    self.api.configuration = self._load_configuration()
                if response.status >= HTTPStatus.BAD_REQUEST:
                    raise errors.from_status(_parse_status(response))
                yield response
                response.drain_conn()
        except (urllib3.exceptions.HTTPError, client.ApiException) as error:
            message = f"The Kubernetes API at {self.api.configuration.host} does not answer."
            raise errors.ClusterUnavailableError(message) from error

    def _write_query(self, *, dry_run: bool = False) -> dict[str, str]:
        return {
            "fieldManager": self._field_manager,
            "fieldValidation": "Strict",
            "dryRun": "All" if dry_run else "",
        }

    def _load_configuration(self) -> Any:
        configuration = client.Configuration()
        path = str(self._kubeconfig) if self._kubeconfig else None
        account = "" if path else os.environ.get("CHANDLERY_SERVICE_ACCOUNT", "")
        try:
            if account:
                # It reads the token again each minute, since the kubelet renews it.
                loader = InClusterConfigLoader(f"{account}/token", f"{account}/ca.crt")
                loader.load_and_set(configuration)
            else:
                config.load_kube_config(
                    path, client_configuration=configuration, persist_config=False
                )
        except (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError) as error:
            cause = " ".join(str(error).split())
            kind = "ServiceAccount in" if account else "kubeconfig"
            message = f"Cannot use the {kind} {account or path or '$KUBECONFIG'}: {cause}"
            raise errors.ClusterUnavailableError(message) from error
        configuration.retries = False
        configuration.connection_pool_maxsize = 32
        # Until it is set, the client searches the environment for a proxy at every request.
        configuration.proxy = configuration.proxy
        return configuration


def _parse_status(response: urllib3.BaseHTTPResponse) -> Json:
    if response.headers.get("Content-Type") == "application/json":
        status: Json = response.json()
        return status
    return {"code": response.status, "message": f"The Kubernetes API answered {response.status}."}


def _resource_path(api: ApiType, namespace: str = "", name: str = "") -> str:
    parts = [api.plural, name] if name else [api.plural]
    if namespace:
        parts = ["namespaces", namespace, *parts]
    root = "/apis" if "/" in api.api_version else "/api"
    return "/".join([root, api.api_version, *(quote(part, safe="") for part in parts)])


def _encode_apply_body(manifest: Json) -> bytes:
    """Encodes JSON that is also valid YAML, which rejects JSON's surrogate pair escapes."""
    text = json.dumps(manifest, ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _manifest_path(manifest: Json, api: ApiType | None = None) -> str:
    metadata = manifest["metadata"]
    return _resource_path(
        api or get_api_type(manifest), metadata.get("namespace", ""), metadata["name"]
    )
