"""The processes as the chart runs them: under its ServiceAccounts, on PostgreSQL, two of each."""

import re
import signal
import subprocess
from contextlib import suppress
from uuid import uuid4

import psycopg
import pytest
import requests
import yaml

from chandlery.adapters.kube.errors import ConflictError, NotFoundError
from chandlery.adapters.kube.leader_election import CONTROLLER_LEASE, MIRROR_LEASE, get_lease_holder
from chandlery.contract.names import SYSTEM_NAMESPACE, engines_namespace
from chandlery.controller.families.postgresql.kubernetes.names import CLUSTER
from tests.deploy.helm import HOST, MINIMAL_VALUES
from tests.deploy.installation import PROCESSES
from tests.helpers import manifests
from tests.helpers.authentication import PASSWORD
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import Kubectl
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT
from tests.helpers.waiting import eventually
from tests.kubernetes import kubelet
from tests.kubernetes.fake_operators import postgresql
from tests.kubernetes.simulator import Simulator

pytestmark = pytest.mark.long

SHOP = "/p/acme-shop"


@pytest.fixture(scope="module")
def first_diagnosis(installation):
    """The doctor's result before the operators are installed."""
    eventually(
        lambda: "postgresql is not ready. Install CloudNativePG" in doctor(installation).stdout
    )
    return doctor(installation)


@pytest.fixture(scope="module")
def equipped(installation, operator_crds, first_diagnosis):
    installation.equip_for_postgresql(operator_crds)


def create_reconciled_service(installation):
    """Creates a service that gets a status from the controller, but no engine."""
    manifest = manifests.service(manifests.unique("db"), placement=manifests.UNPLACEABLE)
    installation.admin.create(manifest)
    return installation.admin.until(
        manifest, lambda stored: stored.get("status", {}).get("conditions")
    )


def until_listed(visitor, service):
    eventually(lambda: service["metadata"]["name"] in visitor.read(f"{SHOP}/services/"))


def doctor(installation):
    command = [*FROM_CHECKOUT, "doctor", "--kubeconfig", installation.kubeconfig]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)


def test_the_doctor_names_what_the_catalog_needs_and_the_cluster_lacks(first_diagnosis):
    result = first_diagnosis
    assert result.returncode == 1
    for problem in (
        "Operators +postgresql: Install CloudNativePG",
        "Storage +kubernetes: there is no StorageClass standard",
        "Backups +There is no Secret backup-store",
    ):
        assert re.search(f"PROBLEM +{problem}", result.stdout), result.stdout


def test_a_session_holds_across_web_pods_and_is_kept_to_https(installation, provider_visitor):
    assert len(installation.pods("web")) == 2
    assert all("provider@demo.example" in provider_visitor.read("/account/") for _ in range(2))
    assert provider_visitor.cookies["__Host-chandlery"]["secure"]
    assert "max-age" in provider_visitor.get("/account/").headers["Strict-Transport-Security"]
    plain = installation.pods("web")[0].get("http", "/account/", {"Host": HOST})
    assert plain.headers["Location"] == f"https://{HOST}/account/"


def test_static_files_are_served(provider_visitor):
    sheet = re.search(r'href="(/static/[^"]+\.css[^"]*)"', provider_visitor.read("/account/"))[1]
    assert provider_visitor.get(sheet).headers["Content-Type"].startswith("text/css")


def test_two_workers_send_an_invitation_once(installation, lead):
    assert len(installation.pods("worker")) == 2
    # Another test invites that address.
    mails = [mail for mail in installation.mailpit.messages() if mail["To"] != "later@demo.example"]
    (email,) = (mail for mail in mails if "Join" in mail["Subject"])
    assert (email["To"], email["From"]) == ("lead@demo.example", f"Chandlery <chandlery@{HOST}>")


def test_single_sign_on(installation, issuer, provider_visitor):
    claims = {"email": "desk@demo.example", "email_verified": True, "groups": ["helpdesk"]}
    requests.put(f"{issuer}/users/desk", json=claims, timeout=30).raise_for_status()
    visitor = installation.visitor()
    consent = visitor.get("/accounts/oidc/sso/login/").headers["Location"]
    back = requests.post(consent, {"sub": "desk"}, allow_redirects=False, timeout=30)
    assert back.headers["Location"].startswith(f"https://{HOST}/accounts/oidc/sso/login/callback/")
    visitor.get(back.headers["Location"])
    assert visitor.get("/").headers["Location"] == "/fleet/"


def test_the_same_project_asked_of_two_pods_at_once_is_made_once(installation, lead):
    def ask():
        return lead.post("/o/acme/new-project/", name="Twice").status

    assert sorted(run_concurrently(ask, ask)) == [302, 422]
    query = (
        "SELECT outcome FROM audit_event WHERE name = 'acme-twice' AND action = 'project.create'"
    )
    assert installation.query(f"{query} ORDER BY id") == [("done",), ("refused",)]


def test_a_form_sent_to_two_pods_at_once_makes_one_service(installation, lead, equipped):
    eventually(lambda: "postgresql-development" in lead.read(f"{SHOP}/create/"))
    form = {"name": "orders", "request_key": uuid4().hex, "deletion_policy": "Delete"}

    def send():
        return lead.post(f"{SHOP}/create/?step=3", **form).headers.get("Location")

    assert run_concurrently(send, send) == [f"{SHOP}/services/orders/"] * 2
    assert "orders" in lead.read(f"{SHOP}/services/orders/")
    assert installation.query("SELECT count(*) FROM mirror_service WHERE name = 'orders'") == [(1,)]


def test_the_controller_runs_a_service_that_its_standby_then_backs_up(installation, lead, equipped):
    simulator = Simulator(installation.cluster, engines_namespace("acme-shop"))

    def until_phase(manifest, phase):
        def has_phase():
            simulator.clear_cache()
            with suppress(ConflictError, NotFoundError):
                postgresql.simulate(simulator)
                kubelet.simulate(simulator)
            status = installation.admin.find(manifest).get("status", {})
            assert status.get("phase") == phase, status
            return True

        eventually(has_phase)

    service = installation.cluster.create(manifests.service("ledger"))
    until_phase(service, "Ready")
    eventually(lambda: "Ready" in lead.read(f"{SHOP}/services/ledger/"))
    engines = [cluster["metadata"]["uid"] for cluster in simulator.all(CLUSTER)]
    assert installation.active("controller").end() == 0
    signed = {"chandlery.internal/requested-by": "admin"}
    until_phase(
        installation.cluster.create(manifests.operation(service, "Backup", signed)), "Succeeded"
    )
    assert [cluster["metadata"]["uid"] for cluster in simulator.all(CLUSTER)] == engines != []
    installation.scale_up("controller")


def test_a_kubeconfig_names_the_public_address_and_acts_as_its_person(installation, lead):
    kubeconfig = yaml.safe_load(lead.post("/account/kubeconfig/").data)
    server = kubeconfig["clusters"][0]["cluster"]
    assert server["server"] == MINIMAL_VALUES["kubernetesApi"]["url"]
    server["server"] = installation.cluster.api.configuration.host
    (file := installation.folder / "lead.kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    kubectl = Kubectl(file, installation.folder)
    assert kubectl("auth", "can-i", "create", "managedservices", "-n", "acme-shop") == "yes\n"
    assert "Forbidden" in kubectl.refused("get", "secrets", "-n", SYSTEM_NAMESPACE)


def test_a_standby_controller_takes_over_from_one_that_dies(installation, lead):
    create_reconciled_service(installation)
    first = installation.active("controller")
    (standby,) = set(installation.pods("controller")) - {first}
    assert [x.metric("chandlery_controller_active") for x in (first, standby)] == [1, 0]
    first.end(signal.SIGKILL)
    assert installation.active("controller") is standby
    create_reconciled_service(installation)
    assert standby.metric("chandlery_controller_active") == 1
    script = (
        "from chandlery.core.mirror.connection import get_controller_endpoint as at;"
        " print(at().host, at().port)"
    )
    output = installation.pods("web")[0].execute(
        "chandlery", "manage", "shell", "-v0", "-c", script
    )
    assert "http://{}:{}".format(*output.split()) == standby.url("telemetry")
    token = {"Authorization": f"Bearer {installation.secrets['CHANDLERY_TELEMETRY_TOKEN']}"}
    assert [standby.get("telemetry", "/", headers).status_code for headers in ({}, token)] == [
        401,
        404,
    ]
    installation.scale_up("controller")


def test_a_mirror_that_is_stopped_hands_over(installation, lead):
    first = installation.active("mirror")
    (standby,) = set(installation.pods("mirror")) - {first}
    assert "holds the Lease" not in standby.log
    assert first.end() == 0
    holder = get_lease_holder(installation.cluster, MIRROR_LEASE)
    assert holder is None or holder.identity == standby.name
    until_listed(lead, create_reconciled_service(installation))
    installation.scale_up("mirror")


def test_a_controller_that_has_lost_its_lease_ends(installation, lead):
    first = installation.active("controller")
    (standby,) = set(installation.pods("controller")) - {first}
    first.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: installation.active("controller") is standby)
    finally:
        first.process.send_signal(signal.SIGCONT)
    assert first.process.wait(90) == 1
    assert first.lines[-1]["message"] == f"Lost the Lease {CONTROLLER_LEASE}."
    installation.scale_up("controller")


def test_no_pod_is_lost_with_the_database_and_all_go_on_afterwards(
    installation, provider_visitor, lead
):
    before, web = installation.pods(*PROCESSES), installation.pods("web")[0]
    installation.database.stop()
    try:
        service = create_reconciled_service(installation)
        assert not web.passes("readinessProbe")
        assert web.metric("chandlery_database_up") == 0
        assert all(pod.passes("livenessProbe") for pod in before)
    finally:
        installation.database.start()
    installation.scale_up("web")
    until_listed(lead, service)
    provider_visitor.submit("/organizations/new/", name="Globex", email="later@demo.example")
    eventually(lambda: "later@demo.example" in [x["To"] for x in installation.mailpit.messages()])
    assert installation.pods(*PROCESSES) == before


def test_metrics_cover_the_mirror_the_worker_and_requests(installation, provider_visitor):
    web = installation.pods("web")[0]
    for name in ("mirror_lag_seconds", "worker_silence_seconds"):
        eventually(lambda name=name: web.metric(f"chandlery_{name}") < float("inf"))
    count = "chandlery_http_request_duration_seconds_count"
    before = web.metric(count, status="404") or 0
    assert [provider_visitor.get("/metrics").status for _ in range(2)] == [404, 404]
    assert web.metric(count, status="404") == before + 1


def test_a_failing_step_is_counted(installation, lead):
    controller = installation.active("controller")

    def errors():
        return controller.metric("chandlery_reconcile_errors_total", step="service") or 0

    create_reconciled_service(installation)
    before = errors()
    role = installation.admin.named("clusterrole", "chandlery-controller", "")
    original = {"rules": role["rules"]}
    installation.admin.patch(
        role, {"rules": [x for x in role["rules"] if x["verbs"] != ["update"]]}
    )
    try:
        installation.admin.create(manifests.service("unwritable", placement=manifests.UNPLACEABLE))
        eventually(lambda: errors() > before)
        assert (
            "Not as in this release: ClusterRole chandlery-controller."
            in doctor(installation).stdout
        )
    finally:
        installation.admin.patch(role, original)
    assert controller.metric("chandlery_work_queue_age_seconds") is not None


def test_a_request_has_one_id_in_its_answer_its_log_line_and_its_audit_row(installation, lead):
    request_id = lead.post("/o/acme/new-project/", name="Traced").headers["X-Request-ID"]
    lines = [line for pod in installation.pods("web") for line in pod.lines]
    (line,) = (entry for entry in lines if entry.get("request_id") == request_id)
    assert (line["view"], line["status"]) == ("people:create-project", 302)
    actions = installation.query("SELECT action FROM audit_event WHERE request_id = %s", request_id)
    assert ("project.create",) in actions


def test_logs_are_json_and_hold_no_secret(installation, lead, invitation):
    stranger = installation.visitor()
    stranger.cookies["csrftoken"] = "stale"
    assert stranger.post(invitation, password=PASSWORD).status == 403
    pods = [pod for pod in installation.kubelet.pods if "migration" not in pod.name]
    lines = [line for pod in pods for line in pod.lines]
    assert all({"time", "level", "logger", "message"} <= line.keys() for line in lines)
    assert any("/invitation/<token>/" in line["message"] for line in lines)
    hidden = [PASSWORD, invitation.split("/")[-2], *installation.secrets.values()]
    assert [secret for secret in hidden if any(secret in pod.log for pod in pods)] == []


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_event SET actor = ''",
        "DELETE FROM audit_event",
        "TRUNCATE audit_event CASCADE",
    ],
)
def test_postgresql_refuses_to_change_the_audit_log(installation, lead, statement):
    with pytest.raises(psycopg.IntegrityError, match="never changed or removed"):
        installation.query(statement)


def test_the_doctor_finds_the_chart_complete_and_both_leases_held(installation):
    holders = [installation.active(process).name for process in ("controller", "mirror")]
    output = doctor(installation).stdout
    assert len(re.findall(r"ok +(CRDs|Admission|RBAC) +All", output)) == 3, output
    assert all(f"is held by {name}" in output for name in holders)
    assert "chandlery-web has 2 of 2 available." in output
    assert "The Secret chandlery has every key" in output


def test_the_doctor_names_a_key_that_a_pod_could_not_start_without(installation):
    secret = installation.admin.named("secret", "chandlery", SYSTEM_NAMESPACE)
    installation.admin.patch(secret, {"data": {"CHANDLERY_BROKER_URL": None}})
    try:
        assert "The Secret chandlery lacks CHANDLERY_BROKER_URL." in doctor(installation).stdout
    finally:
        installation.admin.patch(secret, {"data": secret["data"]})


def test_the_doctor_sees_an_operator_once_it_is_installed(installation, equipped):
    eventually(lambda: "kubernetes: postgresql is ready." in doctor(installation).stdout)
    output = doctor(installation).stdout
    assert "postgresql: CloudNativePG runs." in output
    assert len(re.findall("^ok +(Storage|Backups)", output, re.MULTILINE)) == 2
