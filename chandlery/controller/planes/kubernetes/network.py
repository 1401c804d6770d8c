"""Builds the NetworkPolicy for an engine's pods."""

from collections.abc import Iterable, Sequence

from chandlery.adapters.kube.builtin import NETWORK_POLICY
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import Label
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec


def build_policy(instance: InstanceSpec, ports: Sequence[int], operators: Iterable[str]) -> Json:
    """Builds the ingress policy. `operators` lists the operators' namespaces."""
    selector = {"matchLabels": {Label.SERVICE_UID: instance.engine.id.uid}}
    trusted = sorted({*operators, *filter(None, [instance.plane_settings.monitoring_namespace])})
    clients = [_namespace_peer(instance.engine.id.namespace), _namespace_peer(instance.namespace)]
    exposure = get_path(instance.configuration.parameters, "expose") or {}
    if exposure.get("type") == "gateway" and instance.plane_settings.gateway:
        clients.append(_namespace_peer(instance.plane_settings.gateway.namespace))
    if exposure.get("type") == "loadbalancer":
        # The load balancer filters by source: a node may hide that from the pod.
        clients.append({"ipBlock": {"cidr": "0.0.0.0/0"}})
    rules = [
        {"from": [{"podSelector": selector}, *map(_namespace_peer, trusted)]},
        {"from": clients, "ports": [{"protocol": "TCP", "port": port} for port in ports]},
    ]
    spec = {"podSelector": selector, "policyTypes": ["Ingress"], "ingress": rules}
    return instance.build_manifest(NETWORK_POLICY, f"{instance.name}-ingress", spec=spec)


def _namespace_peer(name: str) -> Json:
    return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
