"""The objects that the console writes for a new service, and shows as YAML for GitOps."""

import json
import re
from dataclasses import dataclass

from chandlery.contract.documents import to_yaml
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.meta import Json, Metadata, NameRef
from chandlery.contract.names import (
    GROUP,
    INTERNAL_GROUP,
    Annotation,
    derived_name,
    digest,
    is_dns_label,
)

# Our other annotations record one-off actions, which do not belong in Git.
_PORTABLE_ANNOTATIONS = {Annotation.DISPLAY_NAME}


@dataclass(frozen=True)
class NewServiceRequest:
    namespace: str
    name: str
    spec: ServiceSpec
    credential_role: str | None
    """The login to deliver as a Secret at once, if any."""
    replaces_uid: str = ""
    """The UID of a refused service of the same name, which this one replaces."""

    def build_service(self, annotations: dict[str, str] | None = None) -> ManagedService:
        metadata = Metadata(name=self.name, namespace=self.namespace)
        if annotations:
            metadata.annotations = annotations
        return ManagedService(metadata=metadata, spec=self.spec)

    def to_yaml(self) -> str:
        service = self.build_service()
        bindings = [build_binding(service, self.credential_role)] if self.credential_role else []
        return to_yaml(resource.manifest() for resource in (service, *bindings))


def child_object_name(service: ManagedService, suffix: str) -> str:
    """Joins the service's name and a suffix into a valid DNS label."""
    plain = f"{service.name}-{suffix.replace('_', '-')}"
    safe = re.sub(r"[^a-z0-9]+", "-", plain.lower())
    return plain if is_dns_label(plain) else derived_name(safe, suffix)


def build_binding(service: ManagedService, role: str, name: str = "") -> ServiceBinding:
    spec = BindingSpec(service_ref=NameRef(name=service.name), role=role)
    if service.uid:
        spec.service_uid = service.uid
    metadata = Metadata(name=name or child_object_name(service, role), namespace=service.namespace)
    return ServiceBinding(metadata=metadata, spec=spec)


def is_portable_annotation(annotation: str) -> bool:
    ours = (f"{GROUP}/", f"{INTERNAL_GROUP}/", "kubectl.kubernetes.io/")
    return annotation in _PORTABLE_ANNOTATIONS or not annotation.startswith(ours)


def manifest_version(stored: Json) -> str:
    """Returns a digest of everything that an author can edit, which excludes the status."""
    editable = [stored["metadata"]["uid"], portable_manifest(stored)]
    return digest(json.dumps(editable, sort_keys=True), 16)


def portable_manifest(stored: Json) -> Json:
    """Returns a stored object as its author would keep it in Git."""
    metadata = stored["metadata"]
    portable: Json = {"name": metadata["name"], "namespace": metadata["namespace"]}
    annotations = {
        key: value
        for key, value in (metadata.get("annotations") or {}).items()
        if is_portable_annotation(key)
    }
    optional = {"labels": metadata.get("labels"), "annotations": annotations}
    portable |= {key: value for key, value in optional.items() if value}
    return {
        "apiVersion": stored["apiVersion"],
        "kind": stored["kind"],
        "metadata": portable,
        "spec": stored["spec"],
    }
