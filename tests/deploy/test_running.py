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
from tests.deploy.helm import HOST, LEAST_VALUES
from tests.deploy.installation import PROCESSES
from tests.helpers import manifests
from tests.helpers.kubectl import Kubectl
from tests.helpers.signing_in import PASSWORD
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT
from tests.helpers.together import together
from tests.helpers.waiting import eventually
from tests.kubernetes import kubelet
from tests.kubernetes.players import postgresql
from tests.kubernetes.stage import Stage

pytestmark = pytest.mark.long

SHOP = "/p/acme-shop"


@pytest.fixture(scope="module")
def first_diagnosis(site):
    """The doctor's result before the operators are installed."""
    eventually(lambda: "postgresql is not ready. Install CloudNativePG" in doctor(site).stdout)
    return doctor(site)


@pytest.fixture(scope="module")
def equipped(site, operator_crds, first_diagnosis):
    site.equip_for_postgresql(operator_crds)


def judged_service(site):
    """Creates a service that gets a status from the controller, but no engine."""
    manifest = manifests.service(manifests.unique("db"), placement=manifests.NOWHERE)
    site.admin.create(manifest)
    return site.admin.until(manifest, lambda stored: stored.get("status", {}).get("conditions"))


def until_listed(visitor, service):
    eventually(lambda: service["metadata"]["name"] in visitor.read(f"{SHOP}/services/"))


def doctor(site):
    command = [*FROM_CHECKOUT, "doctor", "--kubeconfig", site.kubeconfig]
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


def test_a_session_holds_across_web_pods_and_is_kept_to_https(site, operator):
    assert len(site.pods("web")) == 2
    assert all("provider@demo.example" in operator.read("/account/") for _ in range(2))
    assert operator.cookies["__Host-chandlery"]["secure"]
    assert "max-age" in operator.get("/account/").headers["Strict-Transport-Security"]
    plain = site.pods("web")[0].get("http", "/account/", {"Host": HOST})
    assert plain.headers["Location"] == f"https://{HOST}/account/"


def test_static_files_are_served(operator):
    sheet = re.search(r'href="(/static/[^"]+\.css[^"]*)"', operator.read("/account/"))[1]
    assert operator.get(sheet).headers["Content-Type"].startswith("text/css")


def test_two_workers_send_an_invitation_once(site, lead):
    assert len(site.pods("worker")) == 2
    # Another test invites that address.
    mails = [mail for mail in site.mailpit.messages() if mail["To"] != "later@demo.example"]
    (email,) = (mail for mail in mails if "Join" in mail["Subject"])
    assert (email["To"], email["From"]) == ("lead@demo.example", f"Chandlery <chandlery@{HOST}>")


def test_single_sign_on(site, issuer, operator):
    claims = {"email": "desk@demo.example", "email_verified": True, "groups": ["helpdesk"]}
    requests.put(f"{issuer}/users/desk", json=claims, timeout=30).raise_for_status()
    visitor = site.visitor()
    consent = visitor.get("/accounts/oidc/sso/login/").headers["Location"]
    back = requests.post(consent, {"sub": "desk"}, allow_redirects=False, timeout=30)
    assert back.headers["Location"].startswith(f"https://{HOST}/accounts/oidc/sso/login/callback/")
    visitor.get(back.headers["Location"])
    assert visitor.get("/").headers["Location"] == "/fleet/"


def test_the_same_project_asked_of_two_pods_at_once_is_made_once(site, lead):
    def ask():
        return lead.post("/o/acme/new-project/", name="Twice").status

    assert sorted(together(ask, ask)) == [302, 422]
    query = (
        "SELECT outcome FROM audit_event WHERE name = 'acme-twice' AND action = 'project.create'"
    )
    assert site.query(f"{query} ORDER BY id") == [("done",), ("refused",)]


def test_a_form_sent_to_two_pods_at_once_makes_one_service(site, lead, equipped):
    eventually(lambda: "postgresql-development" in lead.read(f"{SHOP}/create/"))
    form = {"name": "orders", "request_key": uuid4().hex, "deletion_policy": "Delete"}

    def send():
        return lead.post(f"{SHOP}/create/?step=3", **form).headers.get("Location")

    assert together(send, send) == [f"{SHOP}/services/orders/"] * 2
    assert "orders" in lead.read(f"{SHOP}/services/orders/")
    assert site.query("SELECT count(*) FROM mirror_service WHERE name = 'orders'") == [(1,)]


def test_the_controller_runs_a_service_that_its_standby_then_backs_up(site, lead, equipped):
    stage = Stage(site.cluster, engines_namespace("acme-shop"))

    def until_phase(manifest, phase):
        def played():
            stage.next_turn()
            with suppress(ConflictError, NotFoundError):
                postgresql.play(stage)
                kubelet.play(stage)
            status = site.admin.find(manifest).get("status", {})
            assert status.get("phase") == phase, status
            return True

        eventually(played)

    service = site.cluster.create(manifests.service("ledger"))
    until_phase(service, "Ready")
    eventually(lambda: "Ready" in lead.read(f"{SHOP}/services/ledger/"))
    engines = [cluster["metadata"]["uid"] for cluster in stage.all(CLUSTER)]
    assert site.active("controller").end() == 0
    signed = {"chandlery.internal/requested-by": "admin"}
    until_phase(site.cluster.create(manifests.operation(service, "Backup", signed)), "Succeeded")
    assert [cluster["metadata"]["uid"] for cluster in stage.all(CLUSTER)] == engines != []
    site.scale_up("controller")


def test_a_kubeconfig_names_the_public_address_and_acts_as_its_person(site, lead):
    kubeconfig = yaml.safe_load(lead.post("/account/kubeconfig/").data)
    server = kubeconfig["clusters"][0]["cluster"]
    assert server["server"] == LEAST_VALUES["kubernetesApi"]["url"]
    server["server"] = site.cluster.api.configuration.host
    (file := site.folder / "lead.kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    kubectl = Kubectl(file, site.folder)
    assert kubectl("auth", "can-i", "create", "managedservices", "-n", "acme-shop") == "yes\n"
    assert "Forbidden" in kubectl.refused("get", "secrets", "-n", SYSTEM_NAMESPACE)


def test_a_standby_controller_takes_over_from_one_that_dies(site, lead):
    judged_service(site)
    first = site.active("controller")
    (standby,) = set(site.pods("controller")) - {first}
    assert [x.metric("chandlery_controller_active") for x in (first, standby)] == [1, 0]
    first.end(signal.SIGKILL)
    assert site.active("controller") is standby
    judged_service(site)
    assert standby.metric("chandlery_controller_active") == 1
    script = (
        "from chandlery.core.mirror.connection import get_controller_endpoint as at;"
        " print(at().host, at().port)"
    )
    output = site.pods("web")[0].execute("chandlery", "manage", "shell", "-v0", "-c", script)
    assert "http://{}:{}".format(*output.split()) == standby.url("telemetry")
    token = {"Authorization": f"Bearer {site.secrets['CHANDLERY_TELEMETRY_TOKEN']}"}
    assert [standby.get("telemetry", "/", headers).status_code for headers in ({}, token)] == [
        401,
        404,
    ]
    site.scale_up("controller")


def test_a_mirror_that_is_stopped_hands_over(site, lead):
    first = site.active("mirror")
    (standby,) = set(site.pods("mirror")) - {first}
    assert "holds the Lease" not in standby.log
    assert first.end() == 0
    holder = get_lease_holder(site.cluster, MIRROR_LEASE)
    assert holder is None or holder.identity == standby.name
    until_listed(lead, judged_service(site))
    site.scale_up("mirror")


def test_a_controller_that_has_lost_its_lease_ends(site, lead):
    first = site.active("controller")
    (standby,) = set(site.pods("controller")) - {first}
    first.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: site.active("controller") is standby)
    finally:
        first.process.send_signal(signal.SIGCONT)
    assert first.process.wait(90) == 1
    assert first.lines[-1]["message"] == f"Lost the Lease {CONTROLLER_LEASE}."
    site.scale_up("controller")


def test_no_pod_is_lost_with_the_database_and_all_go_on_afterwards(site, operator, lead):
    before, web = site.pods(*PROCESSES), site.pods("web")[0]
    site.database.stop()
    try:
        service = judged_service(site)
        assert not web.passes("readinessProbe")
        assert web.metric("chandlery_database_up") == 0
        assert all(pod.passes("livenessProbe") for pod in before)
    finally:
        site.database.start()
    site.scale_up("web")
    until_listed(lead, service)
    operator.submit("/organizations/new/", name="Globex", email="later@demo.example")
    eventually(lambda: "later@demo.example" in [x["To"] for x in site.mailpit.messages()])
    assert site.pods(*PROCESSES) == before


def test_metrics_tell_of_the_mirror_the_worker_and_requests(site, operator):
    web = site.pods("web")[0]
    for name in ("mirror_lag_seconds", "worker_silence_seconds"):
        eventually(lambda name=name: web.metric(f"chandlery_{name}") < float("inf"))
    count = "chandlery_http_request_duration_seconds_count"
    before = web.metric(count, status="404") or 0
    assert [operator.get("/metrics").status for _ in range(2)] == [404, 404]
    assert web.metric(count, status="404") == before + 1


def test_a_failing_step_is_counted(site, lead):
    controller = site.active("controller")

    def errors():
        return controller.metric("chandlery_reconcile_errors_total", step="service") or 0

    judged_service(site)
    before = errors()
    role = site.admin.named("clusterrole", "chandlery-controller", "")
    original = {"rules": role["rules"]}
    site.admin.patch(role, {"rules": [x for x in role["rules"] if x["verbs"] != ["update"]]})
    try:
        site.admin.create(manifests.service("unwritable", placement=manifests.NOWHERE))
        eventually(lambda: errors() > before)
        assert "Not as in this release: ClusterRole chandlery-controller." in doctor(site).stdout
    finally:
        site.admin.patch(role, original)
    assert controller.metric("chandlery_work_queue_age_seconds") is not None


def test_a_request_has_one_id_in_its_answer_its_log_line_and_its_audit_row(site, lead):
    request_id = lead.post("/o/acme/new-project/", name="Traced").headers["X-Request-ID"]
    lines = [line for pod in site.pods("web") for line in pod.lines]
    (line,) = (entry for entry in lines if entry.get("request_id") == request_id)
    assert (line["view"], line["status"]) == ("people:create-project", 302)
    actions = site.query("SELECT action FROM audit_event WHERE request_id = %s", request_id)
    assert ("project.create",) in actions


def test_logs_are_json_and_hold_no_secret(site, lead, invitation):
    stranger = site.visitor()
    stranger.cookies["csrftoken"] = "stale"
    assert stranger.post(invitation, password=PASSWORD).status == 403
    pods = [pod for pod in site.kubelet.pods if "migration" not in pod.name]
    lines = [line for pod in pods for line in pod.lines]
    assert all({"time", "level", "logger", "message"} <= line.keys() for line in lines)
    assert any("/invitation/<token>/" in line["message"] for line in lines)
    hidden = [PASSWORD, invitation.split("/")[-2], *site.secrets.values()]
    assert [secret for secret in hidden if any(secret in pod.log for pod in pods)] == []


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_event SET actor = ''",
        "DELETE FROM audit_event",
        "TRUNCATE audit_event CASCADE",
    ],
)
def test_postgresql_refuses_to_change_the_record(site, lead, statement):
    with pytest.raises(psycopg.IntegrityError, match="never changed or removed"):
        site.query(statement)


def test_the_doctor_finds_the_chart_whole_and_both_leases_held(site):
    holders = [site.active(process).name for process in ("controller", "mirror")]
    output = doctor(site).stdout
    assert len(re.findall(r"ok +(CRDs|Admission|RBAC) +All", output)) == 3, output
    assert all(f"is held by {name}" in output for name in holders)
    assert "chandlery-web has 2 of 2 available." in output
    assert "The Secret chandlery has every key" in output


def test_the_doctor_names_a_key_that_a_pod_could_not_start_without(site):
    secret = site.admin.named("secret", "chandlery", SYSTEM_NAMESPACE)
    site.admin.patch(secret, {"data": {"CHANDLERY_BROKER_URL": None}})
    try:
        assert "The Secret chandlery lacks CHANDLERY_BROKER_URL." in doctor(site).stdout
    finally:
        site.admin.patch(secret, {"data": secret["data"]})


def test_the_doctor_sees_an_operator_once_it_is_installed(site, equipped):
    eventually(lambda: "kubernetes: postgresql is ready." in doctor(site).stdout)
    output = doctor(site).stdout
    assert "postgresql: CloudNativePG runs." in output
    assert len(re.findall("^ok +(Storage|Backups)", output, re.MULTILINE)) == 2
