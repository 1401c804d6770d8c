"""What is known of one service, as a zip that can be passed on: no secret, no staff note."""

import io
import json
import zipfile
from collections.abc import Iterable

from django.utils import timezone

from chandlery.contract.documents import to_yaml
from chandlery.contract.meta import Json
from chandlery.contract.names import GROUP, OWN_GROUP
from chandlery.contract.redaction import redacted
from chandlery.core.mirror.models import DataPlane, Mirrored, Service
from console.support.diagnosis import diagnose
from console.support.record import as_json, read_entries, timeline_of
from services.queries import backups_of, bindings_of, operations_of

_MOST_OBJECTS = 100
_MOST_EVENTS = 1000


def build(service: Service) -> bytes:
    findings = (
        f"{each.title}\n{each.cause}\nNext: {each.next_step}\n" for each in diagnose(service)
    )
    heading = f"{service} ({service.uid})\nAs of {timezone.now():%Y-%m-%d %H:%M} UTC\n"
    entries = read_entries(timeline_of(service)[:_MOST_EVENTS])
    planes = DataPlane.objects.filter(name=service.resource.status.data_plane or "")
    files = {
        "summary.txt": redacted("\n".join([heading, *findings])),
        "service.yaml": _manifests([service]),
        "operations.yaml": _manifests(operations_of(service)[:_MOST_OBJECTS]),
        "backups.yaml": _manifests(backups_of(service)[:_MOST_OBJECTS]),
        "bindings.yaml": _manifests(bindings_of(service)[:_MOST_OBJECTS]),
        # Its spec may name other tenants' projects.
        "data-plane.yaml": to_yaml(each.manifest.get("status", {}) for each in planes),
        "timeline.json": json.dumps(redacted([as_json(each) for each in entries]), indent=1),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _manifests(rows: Iterable[Mirrored]) -> str:
    return to_yaml(redacted(_without_foreign_annotations(each.manifest)) for each in rows)


def _without_foreign_annotations(manifest: Json) -> Json:
    """Anything may be in those: kubectl keeps a copy of the whole object in one."""
    given = manifest["metadata"].get("annotations", {})
    ours = {
        key: value for key, value in given.items() if key.partition("/")[0] in (GROUP, OWN_GROUP)
    }
    return manifest | {"metadata": manifest["metadata"] | {"annotations": ours}}
