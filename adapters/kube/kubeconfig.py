import base64
from pathlib import Path

from adapters.kube.cluster import Cluster
from contract.documents import to_yaml
from contract.meta import Json


def _encoded(pem: str) -> str:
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


def with_certificate(url: str, ca: str, certificate: str, key: str) -> str:
    server = {"server": url, "certificate-authority-data": _encoded(ca)}
    user = {"client-certificate-data": _encoded(certificate), "client-key-data": _encoded(key)}
    return _render(server, user, "default")


def with_token(cluster: Cluster, token: str, namespace: str) -> str:
    """Reaches the same server as `cluster` does, and trusts it in the same way."""
    settings = cluster.api.configuration
    server: Json = {"server": settings.host}
    if not settings.verify_ssl:
        server["insecure-skip-tls-verify"] = True
    elif settings.ssl_ca_cert:
        server["certificate-authority-data"] = _encoded(Path(settings.ssl_ca_cert).read_text())
    if settings.tls_server_name:
        server["tls-server-name"] = settings.tls_server_name
    return _render(server, {"token": token}, namespace)
