import json

import pytest

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.api_audit_log import ApiAuditLogReader

pytestmark = pytest.mark.django_db


def line(name, verb="patch", code=200, **more):
    entry = {
        "auditID": name,
        "requestReceivedTimestamp": "2026-03-01T12:00:00.000001Z",
        "requestURI": "/",
        "verb": verb,
        "user": {"username": "admin"},
        "objectRef": {"resource": "managedservices", "namespace": "acme-shop", "name": name},
        "responseStatus": {"code": code},
    }
    return json.dumps(entry | more) + "\n"


def names():
    return list(AuditEvent.objects.order_by("id").values_list("name", flat=True))


def test_no_line_is_lost_or_repeated_across_rotation_and_restart(tmp_path):
    log, reader = tmp_path / "audit.log", ApiAuditLogReader(tmp_path)
    log.write_text(line("a") + line("b")[:40])
    reader.read_new_lines()
    assert names() == ["a"]
    with log.open("a") as file:
        file.write(line("b")[40:] + "{cut short\n" + line("c"))
    log.rename(tmp_path / "audit-2026.log")
    log.write_text(line("d"))
    reader.read_new_lines()
    ApiAuditLogReader(tmp_path).read_new_lines()
    assert names() == ["a", "b", "c", "d"]


def test_a_restart_writes_nothing_for_lines_that_it_has(tmp_path, django_assert_num_queries):
    (tmp_path / "audit.log").write_text("".join(line(f"db-{number}") for number in range(30)))
    ApiAuditLogReader(tmp_path).read_new_lines()
    with django_assert_num_queries(1):
        ApiAuditLogReader(tmp_path).read_new_lines()


def test_reads_and_dry_runs_are_left_out_unless_forbidden(tmp_path):
    lines = (
        line("read", "get"),
        line("absent", "get", 404),
        line("tried", requestURI="/?dryRun=All"),
        line("barred", "list", 403),
    )
    (tmp_path / "audit.log").write_text("".join(lines))
    ApiAuditLogReader(tmp_path).read_new_lines()
    assert names() == ["barred"]


def test_a_body_too_deep_to_read_hides_neither_its_request_nor_the_next(tmp_path):
    entry = json.loads(line("deep"))
    ordered = {key: value for key, value in entry.items() if key != "requestReceivedTimestamp"}
    text = json.dumps(
        ordered
        | {"requestObject": "BODY", "requestReceivedTimestamp": entry["requestReceivedTimestamp"]},
        separators=",:",
    )
    (tmp_path / "audit.log").write_text(
        text.replace('"BODY"', "[" * 5000 + "]" * 5000) + "\n" + line("next")
    )
    ApiAuditLogReader(tmp_path).read_new_lines()
    assert names() == ["deep", "next"]
