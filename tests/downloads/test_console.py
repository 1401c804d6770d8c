"""Who may download, what is refused and recorded, and what becomes of a dump that is not whole."""

import socket
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from io import BytesIO
from itertools import repeat

import pytest
from django.test import Client

from chandlery.adapters.dump_transfer import FrameType, decode_frames, encode_frame
from chandlery.adapters.telemetry import TelemetryUnavailableError
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.controller.families.mysql.local.dump import replace_definers
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.reconcilers.retained_engines import describe_engine
from chandlery.controller.telemetry import dumps
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Service
from tests.helpers import brokered, catalog, fleet, manifests
from tests.helpers.broker_manifests import broker, catalog_manifests
from tests.helpers.rest import ApiClient, status_and_reason
from tests.helpers.waiting import eventually

PAGE = "/p/acme-shop/services/orders"
MEGABYTE = b"x" * 2**20


def download(site, name="orders", who="tenant", *scopes):
    project = "globex-web" if who == "outsider" else "acme-shop"
    caller = ApiClient.of(site.pages, who, *scopes)
    return caller("post", f"/projects/{project}/services/{name}/download")


def list_records():
    events = AuditEvent.objects.filter(action__regex="download|reveal").order_by("id")
    return [(event.action, event.outcome) for event in events]


def change_in_mirror(site):
    Service.objects.all().delete()
    site.pages.put(catalog.to_manifest(site.orders))


def test_the_page_downloads_the_dump_and_its_start_and_end_are_recorded(site):
    response = site.pages.client("manager").post(f"{PAGE}/download/")
    assert response["Content-Disposition"].startswith('attachment; filename="orders-20')
    assert list_records() == [("service.download", "done")]
    assert response.getvalue() == b"whole dump"
    assert list_records()[1:] == [("service.download.completed", "done")]
    end = AuditEvent.objects.get(action="service.download.completed")
    assert (end.actor, end.name, end.detail["bytes"]) == ("manager@demo.example", "orders", 10)


def test_the_form_needs_its_csrf_token(site):
    client = Client(enforce_csrf_checks=True)
    client.force_login(site.pages.users["tenant"])
    assert client.post(f"{PAGE}/download/").status_code == 403


@pytest.mark.parametrize("who", ["developer", "manager", "viewer", "provider", "support"])
def test_only_those_who_read_credentials_are_offered_a_download_and_get_one(site, who):
    allowed, client = who in ("developer", "manager"), site.pages.client(who)
    assert ("Download data" in client.get(f"{PAGE}/backups/").text) == allowed
    with closing(client.post(f"{PAGE}/download/")) as response:
        assert response.status_code == (200 if allowed else 403)
    assert (list_records() == [("access.reveal", "refused")]) != allowed


def test_a_token_needs_the_credentials_scope(site):
    assert download(site, "orders", "tenant", "read", "write").status_code == 403
    assert download(site, "orders", "tenant", "credentials").getvalue() == b"whole dump"


def hibernate(service):
    service.status.effective_configuration.hibernated = True


def fail(service):
    service.status.phase = ServicePhase.FAILED
    for condition in (ServiceCondition.ENGINE_READY, ServiceCondition.READY):
        service.set_condition(condition, False, "StartFailed", "It cannot start.")


def remove_capability(service):
    service.status.dump_format = None


@pytest.mark.parametrize(
    ("change", "expected", "words"),
    [
        (hibernate, (409, "ClusterHibernated"), "orders is hibernated"),
        (fail, (409, "ClusterNotHealthy"), "orders is not ready. It cannot start."),
        (remove_capability, (422, "DownloadNotSupported"), "offers no downloads"),
    ],
)
def test_a_service_that_cannot_be_dumped_is_refused_with_the_reason(site, change, expected, words):
    change(site.orders)
    change_in_mirror(site)
    assert status_and_reason(download(site)) == expected
    client = site.pages.client("tenant")
    assert "Download data" not in client.get(f"{PAGE}/backups/").text
    assert words in client.post(f"{PAGE}/download/", follow=True).text
    assert list_records() == [("service.download", "refused")] * 2


def test_the_controller_refuses_during_a_restore_that_the_mirror_has_not_seen(site):
    restore = manifests.operation(site.orders.manifest(), "RestoreInPlace")
    site.caches[ServiceOperation.API].put([catalog.stored(restore, phase="Running")])
    response = download(site)
    assert status_and_reason(response) == (409, "OperationConflict")
    assert "orders is being restored" in response.json()["detail"]


def test_the_controller_refuses_a_driver_without_dumps_and_a_wrong_token(site):
    site.driver.dumps = None
    assert status_and_reason(download(site)) == (422, "DownloadNotSupported")
    site.driver.dumps, site.endpoint = site, replace(site.endpoint, token="wrong")
    assert status_and_reason(download(site)) == (503, "TelemetryUnavailable")


def test_a_brokered_service_is_refused(site):
    owner = broker("post-office")
    entries = catalog_manifests(owner)
    site.pages.put(owner, *entries, catalog.to_manifest(brokered.service("inbox", owner, *entries)))
    assert status_and_reason(download(site, "inbox")) == (422, "DownloadNotSupported")
    page = site.pages.client("tenant").post("/p/acme-shop/services/inbox/download/", follow=True)
    assert "A broker runs inbox" in page.text


def test_a_retained_engine_is_refused(site):
    gone = fleet.service("old")
    kept = {"status": {"kept": describe_engine(gone).to_json()}}
    site.pages.put(fleet.deleted_service(gone) | kept)
    assert status_and_reason(download(site, gone.uid)) == (422, "DownloadNotSupported")
    url = f"/p/acme-shop/services/{gone.uid}/download/"
    assert "old is a retained engine" in site.pages.client("tenant").post(url, follow=True).text


@pytest.mark.parametrize(
    "hop",
    [{"SERVER_PROTOCOL": "HTTP/1.0"}, {"HTTP_VIA": "HTTP/1.0 a"}, {"HTTP_VIA": "1.1 a, 1.0 b"}],
)
def test_http_1_0_is_refused_since_it_cannot_show_a_failure(site, hop):
    client = site.pages.client("tenant")
    assert "over HTTP/1.0" in client.post(f"{PAGE}/download/", follow=True, **hop).text
    assert client.post(f"{PAGE}/download/", HTTP_VIA="HTTP/2.0 a").getvalue() == b"whole dump"


def fail_after(site, *chunks):
    def failing():
        yield from chunks
        raise DriverError(f"Access denied with {site.password}.")

    site.chunks = failing


def test_an_early_failure_is_answered_with_its_cause_and_no_password(site):
    fail_after(site, b"-- A header")
    response = download(site)
    assert status_and_reason(response) == (422, "DownloadFailed")
    assert "The dump of orders failed: Access denied" in response.text
    assert site.password not in response.text


def test_a_late_failure_breaks_the_response_and_members_can_read_its_cause(site):
    fail_after(site, MEGABYTE, MEGABYTE)
    with closing(download(site)) as response, pytest.raises(RefusedError):
        response.getvalue()
    assert [action for action, _ in list_records()[1:]] == ["service.download.interrupted"]
    assert "failed: Access denied" in site.pages.client("developer").get(f"{PAGE}/events/").text


def test_frames_that_stop_anywhere_before_the_end_are_no_dump():
    frames = encode_frame(FrameType.DATA, b"rows") + encode_frame(FrameType.END)
    assert list(decode_frames(BytesIO(frames).read)) == [b"rows"]
    for length in range(len(frames)):
        with pytest.raises(EOFError):
            list(decode_frames(BytesIO(frames[:length]).read))


def stay_silent():
    while True:
        time.sleep(0.01)
        yield b""


def test_a_silent_dump_stops_when_its_client_hangs_up(site):
    site.chunks, (ours, theirs) = stay_silent, socket.socketpair()
    theirs.close()
    with ours:
        site.pages.client("tenant").post(f"{PAGE}/download/", **{"gunicorn.socket": ours})
    assert AuditEvent.objects.get(action="service.download").detail["reason"] == "Cancelled"
    eventually(lambda: not site.running)


def test_an_engine_that_stays_silent_is_given_up(site, monkeypatch):
    site.chunks = stay_silent
    monkeypatch.setattr(dumps, "MAX_SILENCE_SECONDS", 0)
    assert "The engine sent nothing" in download(site).json()["detail"]


def test_downloads_are_limited_by_service_by_project_and_in_all_until_they_are_closed(site):
    site.chunks = lambda: repeat(MEGABYTE)
    for name in ("second", "third"):
        site.add_service(name)
    for name in ("web", "blog"):
        site.add_service(name, "globex-web")
    elsewhere = site.add_service("fifth", "initech-lab")
    with ExitStack() as downloads:

        def start(*arguments):
            return downloads.enter_context(closing(download(site, *arguments)))

        assert start("orders").status_code == 200
        assert status_and_reason(again := start("orders")) == (429, "TooManyDownloads")
        assert again["Retry-After"]
        assert [start(name).status_code for name in ("second", "third")] == [200, 429]
        assert [start(name, "outsider").status_code for name in ("web", "blog")] == [200, 200]
        # Another web process would be refused by the controller.
        with pytest.raises(RefusedError, match="runs 4 downloads at a time"):
            next(site.endpoint.stream_dump(elsewhere))
    eventually(lambda: not site.running)
    assert list_records().count(("service.download.interrupted", "done")) == 4
    site.chunks = lambda: [b"again"]
    eventually(lambda: download(site).getvalue() == b"again")


def test_a_slow_client_keeps_its_slot_after_the_dump_has_ended(site):
    with closing(download(site)):
        assert not site.running
        assert download(site).status_code == 429


def test_a_controller_that_is_down_is_an_error(site):
    with socket.socket() as unused:
        unused.bind((site.endpoint.host, 0))
        with pytest.raises(TelemetryUnavailableError):
            next(replace(site.endpoint, port=unused.getsockname()[1]).stream_dump(site.orders))


@pytest.mark.parametrize("size", [1, 7, 300, 10_000])
def test_mysql_definers_are_replaced_wherever_chunks_end_and_rows_are_not(size):
    def script(definer):
        row = "INSERT INTO t VALUES ('\\nCREATE DEFINER=`app`@`%` " + "x" * 400 + "');"
        return (
            f"--\n/*!50013 DEFINER={definer} SQL SECURITY DEFINER */\n{row}\n"
            f"/*!50003 CREATE*/ /*!50017 DEFINER={definer}*/ /*!50003 TRIGGER\n"
            f"CREATE DEFINER={definer} PROCEDURE p()"
        ).encode()

    text = script("`app`@`%`")
    chunks = (text[start : start + size] for start in range(0, len(text), size))
    assert b"".join(replace_definers(chunks)) == script("CURRENT_USER")
