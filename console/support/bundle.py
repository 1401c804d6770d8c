"""Builds a service's diagnostic bundle: a zip without secrets or staff notes."""

import io
import json
import zipfile
from collections.abc import Iterable

from django.utils import timezone

from chandlery.contract.documents import to_yaml
from chandlery.contract.meta import Json
from chandlery.contract.names import GROUP, INTERNAL_GROUP
from chandlery.contract.redaction import redact
from chandlery.core.mirror.models import DataPlane, MirroredObject, Service
from console.support.audit_log import build_audit_rows, list_service_events, serialize_audit_row
from console.support.diagnosis import diagnose
from services.queries import service_backups, service_bindings, service_operations

_MAX_OBJECTS = 100
_MAX_EVENTS = 1000


def build_zip(service: Service) -> bytes:
    findings = (
        f"{finding.title}\n{finding.cause}\nNext: {finding.next_step}\n"
        for finding in diagnose(service)
    )
    heading = f"{service} ({service.uid})\nAs of {timezone.now():%Y-%m-%d %H:%M} UTC\n"
    entries = build_audit_rows(list_service_events(service)[:_MAX_EVENTS])
    planes = DataPlane.objects.filter(name=service.resource.status.data_plane or "")
    files = {
        "summary.txt": redact("\n".join([heading, *findings])),
        "service.yaml": _dump_redacted_manifests([service]),
        "operations.yaml": _dump_redacted_manifests(service_operations(service)[:_MAX_OBJECTS]),
        "backups.yaml": _dump_redacted_manifests(service_backups(service)[:_MAX_OBJECTS]),
        "bindings.yaml": _dump_redacted_manifests(service_bindings(service)[:_MAX_OBJECTS]),
        # Its spec may name other tenants' projects.
        "data-plane.yaml": to_yaml(plane.manifest.get("status", {}) for plane in planes),
        "timeline.json": json.dumps(redact(list(map(serialize_audit_row, entries))), indent=1),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _dump_redacted_manifests(rows: Iterable[MirroredObject]) -> str:
    return to_yaml(redact(_without_foreign_annotations(row.manifest)) for row in rows)


def _without_foreign_annotations(manifest: Json) -> Json:
    """Drops other tools' annotations, which may hold anything: kubectl's copies the object."""
    annotations = manifest["metadata"].get("annotations", {})
    ours = {
        key: value
        for key, value in annotations.items()
        if key.partition("/")[0] in (GROUP, INTERNAL_GROUP)
    }
    return manifest | {"metadata": manifest["metadata"] | {"annotations": ours}}
