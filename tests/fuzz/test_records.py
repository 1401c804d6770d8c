"""What is read into the database, or looked up in it."""

import json

import pytest
from hypothesis import example

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.api_audit_log import ApiAuditLogReader
from chandlery.core.rest.paging import PagingParams, paginate
from console.support.forms import AuditFilterForm, SearchForm
from console.support.search import search_services
from tests.fuzz.inputs import fuzz, mutated_json, mutated_text, try_parse
from tests.mirror.test_api_log import line

pytestmark = pytest.mark.django_db
ANNOTATED = {"metadata": {"uid": "1", "annotations": {"services.kube-dc.com/approved": "true"}}}
ENTRY = json.loads(line("any", userAgent="kubectl/1.34", requestObject=ANNOTATED)) | {
    "objectRef": {"resource": "serviceoperations", "apiGroup": "services.kube-dc.com"},
    "responseObject": ANNOTATED | {"spec": {"serviceUID": "2"}},
}
SEARCHES = mutated_text(
    'connection to server at "db.example" (192.0.2.1), port 5432 failed',
    "acme / shop orders tenant@demo.example",
    words=["a:1 " * 120, "1 " * 240],
)


@fuzz(mutated_json(ENTRY))
@example(ENTRY | {"requestReceivedTimestamp": "\x002026-03-01T12:00:00Z"})
@example(ENTRY | {"requestReceivedTimestamp": True})
def test_no_line_of_the_api_servers_log_holds_up_the_next(tmp_path, entry):
    name = f"next-{AuditEvent.objects.count()}"
    (tmp_path / "audit.log").write_text(f"{json.dumps(entry)}\n{line(name)}")
    ApiAuditLogReader(tmp_path).read_new_lines()
    assert AuditEvent.objects.filter(name=name).exists()


@fuzz(SEARCHES, mutated_text("2026-03-01", "0001-01-01", "9999-12-31"))
def test_a_search_of_an_empty_fleet_finds_nothing(text, day):
    form = SearchForm({"q": text})
    assert form.errors or not search_services(form.cleaned_data["q"]).services
    assert not AuditFilterForm({"q": text, "since": day, "until": day}).apply(
        AuditEvent.objects.all()
    )


@fuzz(mutated_text("2"), mutated_text("0", "3"))
def test_pages_follow_each_other_without_a_gap(rf, limit, offset):
    if paging := try_parse(
        ValueError, PagingParams.model_validate_strings, {"limit": limit, "offset": offset}
    ):
        rows, served = list(range(7)), []
        page = paginate(rf.get("/"), paging, rows, lambda items: served.extend(items) or [])
        rest = rows[int(page.next.rpartition("=")[2]) :] if page.next else []
        assert served + rest == rows[paging.offset :]
