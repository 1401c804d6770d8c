"""`chandlery doctor` and Prometheus, on an installation on one machine."""

import re
import socket
from datetime import timedelta

import pytest
import urllib3

from chandlery.adapters import disk_space, pki
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.https_certificate import HttpsCertificate
from chandlery.adapters.ports import persistent_port
from chandlery.cli.doctor import home_files, planes
from chandlery.contract.kinds.service_status import BackupSummary, ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason
from chandlery.stack import settings_file
from tests.helpers import catalog
from tests.helpers.stack import CHECKOUT, free_port
from tests.helpers.waiting import eventually
from tests.kubernetes.prometheus import scraping


def test_each_problem_of_a_stopped_home_has_its_remedy(chandlery, home, monkeypatch):
    chandlery("systemd", "install")
    pki.ensure_key_files(home.private_folder("kubernetes"), "admin").key.chmod(0o644)
    HttpsSettings("db.example", free_port()).save(home)
    (certificate := HttpsCertificate(home, "db.example", None)).refresh()
    certificate.served_file.chmod(0o644)
    monkeypatch.setattr(disk_space, "measure", lambda *_: disk_space.DiskSpace(1, 2**34, 2**20))
    monkeypatch.setattr(home_files, "utc_now", lambda: utc_now() + timedelta(days=36500))
    port = persistent_port(home, "etcd")
    with socket.create_server(("127.0.0.1", port)), socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"smtp://127.0.0.1:{deaf.getsockname()[1]}"
        settings_file.get_path(home).write_text(f"CHANDLERY_EMAIL_URL={url}")
        output = chandlery("doctor", status=1)
    for expected in (
        "Home .*admin.key is open to other users. Run `chmod go= '",
        "Home .*own.pem is open to other users",
        "Units +chandlery.service is inactive. See `journalctl",
        "Processes +`chandlery up` is not running. Run `chandlery restart`",
        f"Ports +Port {port}, which this home keeps for etcd, is taken",
        "Programs .* lacks etcd, kubernetes, kustomize, valkey",
        "Free space .* Enlarge the disk",
        "Certificates .*admin.crt expired on",
        "Certificates .*own.pem expired on",
        "Mail +Cannot use the mail server 127.0.0.1.* Check CHANDLERY_EMAIL_URL",
        "Cluster +Not checked",
    ):
        assert re.search(f"^PROBLEM +{expected}", output, re.MULTILINE), output


@pytest.mark.parametrize(
    ("days", "problem", "ok", "text"),
    [
        (0, "", True, "Services with a current backup: 1."),
        (None, "", True, "has no backup yet."),
        (9, "", False, "has missed its schedule"),
        (0, "The last backup failed.", False, "The last backup failed."),
    ],
)
def test_the_last_backups(days, problem, ok, text):
    service = catalog.running_service()
    service.set_condition(ServiceCondition.BACKUP_READY, not problem, Reason.READY, problem)
    service.status.last_backup = None
    if days is not None:
        completed = utc_now() - timedelta(days=days)
        service.status.last_backup = BackupSummary(name="b", completed_at=completed)
    [finding] = planes.evaluate_backups([service])
    assert (finding.ok, text in finding.text) == (ok, True), finding


def test_the_doctor_finds_a_running_stack_in_order(stack):
    output = stack.run("doctor").stdout
    for title in ("Home", "Settings", "Ports", "Programs", "Certificates", "CRDs", "Leases"):
        assert re.search(f"^ok +{title}", output, re.MULTILINE), output
    for name in ("web", "mirror", "worker", "controller", "etcd", "kube-apiserver", "supervisord"):
        assert re.search(f"^ok +Processes +{name} is running", output, re.MULTILINE), output
    assert re.search("^WARNING +Mail +.*Set CHANDLERY_EMAIL_URL", output, re.MULTILINE), output


def test_prometheus_scrapes_the_metrics_of_a_deployment(stack, tmp_path):
    page = (CHECKOUT / "docs/administrators/deploying.md").read_text()
    rows = re.findall(r"^\| (`.*`) \| (web|controller) \|", page, re.MULTILINE)
    documented = {(name, source) for names, source in rows for name in re.findall(r"\w+", names)}
    assert len(documented) > 10
    # A counter has no sample until it has counted something.
    documented.remove(("reconcile_errors_total", "controller"))
    address = re.search(r"Metrics are at http://(127.0.0.1:\d+)/metrics", stack.output)[1]

    with scraping(address, tmp_path) as url:

        def query(expression):
            answer = urllib3.request("GET", f"{url}/api/v1/query", fields={"query": expression})
            return [series["metric"] for series in answer.json()["data"]["result"]]

        def has_them_all():
            found = {
                (re.sub("^chandlery_|_count$", "", labels["__name__"]), labels["process"])
                for labels in query('{__name__=~"chandlery_.+", process!=""}')
            }
            assert documented - found == set()
            return len(query("chandlery_process_up == 1")) == 4

        eventually(has_them_all)
        assert query("chandlery_database_up == 1")
        assert query("chandlery_disk_free_bytes > 0")
        assert len(query("process_resident_memory_bytes")) == 4
