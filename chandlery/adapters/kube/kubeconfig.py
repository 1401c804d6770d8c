"""Renders kubeconfig files, with a client certificate or a token."""

import base64
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from chandlery.adapters.home import Home
from chandlery.adapters.ports import format_address, persistent_port
from chandlery.contract.documents import to_yaml
from chandlery.contract.meta import Json

if TYPE_CHECKING:  # The settings import this module, and the Kubernetes client is slow to load.
    from chandlery.adapters.kube.cluster import Cluster

SYSTEM_CA = "system"


@dataclass(frozen=True)
class PublicApi:
    """The API server as people reach it."""

    url: str
    ca: str = ""
    """The CA in PEM, `SYSTEM_CA` if it is publicly trusted, or empty for the cluster's own."""


def embedded_public_api(home: Home) -> PublicApi | None:
    """Returns the embedded API server at the home's public host, if the home has both."""
    host = home.public_host
    if not host or home.read_state().get("cluster") != "embedded":
        return None
    return PublicApi(f"https://{format_address(host, persistent_port(home, 'kube-apiserver'))}")


def _base64(pem: str) -> str:
    return base64.b64encode(pem.encode()).decode()


def _render(server: Json, user: Json, namespace: str) -> str:
    context = {"cluster": "chandlery", "user": "chandlery", "namespace": namespace}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "chandlery", "cluster": server}],
        "users": [{"name": "chandlery", "user": user}],
        "contexts": [{"name": "chandlery", "context": context}],
        "current-context": "chandlery",
    }
    return to_yaml([document])


def render_with_certificate(url: str, ca: str, certificate: str, key: str) -> str:
    server = {"server": url, "certificate-authority-data": _base64(ca)}
    user = {"client-certificate-data": _base64(certificate), "client-key-data": _base64(key)}
    return _render(server, user, "default")


def render_with_token(
    cluster: "Cluster", token: str, namespace: str, public: PublicApi | None = None
) -> str:
    """Renders a kubeconfig with `cluster`'s server and CA, unless `public` overrides them."""
    settings = cluster.api.configuration
    server: Json = {"server": settings.host}
    if not settings.verify_ssl:
        server["insecure-skip-tls-verify"] = True
    elif settings.ssl_ca_cert:
        server["certificate-authority-data"] = _base64(Path(settings.ssl_ca_cert).read_text())
    if settings.tls_server_name:
        server["tls-server-name"] = settings.tls_server_name
    if public:
        server["server"] = public.url
    if public and public.ca:
        trust = {} if public.ca == SYSTEM_CA else {"certificate-authority-data": _base64(public.ca)}
        server = {"server": public.url, **trust}
    return _render(server, {"token": token}, namespace)


def get_token_expiry(kubeconfig: str) -> datetime:
    """Reads when its token expires. An API server may grant less time than was asked for."""
    token = yaml.safe_load(kubeconfig)["users"][0]["user"]["token"]
    claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    return datetime.fromtimestamp(claims["exp"], UTC)
