"""A stack with a public host, used from a second host."""

import http.client
import re
import ssl
import subprocess
import time
from contextlib import closing
from datetime import timedelta

import pytest
import yaml
from playwright.sync_api import expect

from chandlery.adapters import pki
from chandlery.adapters.etcd import Etcd
from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port
from chandlery.adapters.tools import NGINX
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.stack.control_plane import ApiServer
from tests.helpers import manifests
from tests.helpers.browser_fixtures import Browser, launched_chromium
from tests.helpers.https import Visitor, served_certificate, set_dates, write_given_files
from tests.helpers.kubectl import Kubectl
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT, clean_environment
from tests.helpers.tokens import demo_token
from tests.helpers.two_hosts import (
    INSIDE_ADDRESS,
    SERVER_ADDRESS,
    SERVER_IPV6_ADDRESS,
    SERVER_NAME,
    two_hosts,
)
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow
URL = f"https://{SERVER_NAME}:8443"
FORGED = {"X-Forwarded-For": "203.0.113.9", "X-Chandlery-Client": "203.0.113.9"}


@pytest.fixture
def hosts():
    with two_hosts() as joined:
        yield joined


def public_ports(hosts):
    return {port for address, port in hosts.server.listening() if not address.startswith("127.")}


def api_port(stack):
    return persistent_port(Home(stack.home), "kube-apiserver")


def sign_in_addresses(stack):
    query = "SELECT detail ->> 'address' FROM audit_event WHERE action = 'user.sign-in' ORDER BY id"
    return [address for (address,) in stack.query(query)]


def download_ca(hosts, stack, url=URL):
    """Follows the manual: downloads the CA unverified, and compares its fingerprint."""
    file = hosts.folder / "chandlery-ca.crt"
    hosts.client.run("curl", "--insecure", "--output", file, f"{url}/ca.crt")
    printed = hosts.client.run("openssl", "x509", "-in", file, "-noout", "-fingerprint", "-sha256")
    assert f"SHA-256 fingerprint: {printed.stdout.partition('=')[2]}" in stack.output
    return file


def terminal(hosts, who):
    """Returns a function that runs `chandlery` on the client, with a login file of its own."""
    environment = clean_environment(XDG_CONFIG_HOME=str(hosts.folder / who))
    return lambda *arguments, **options: hosts.client.run(
        *FROM_CHECKOUT, *arguments, env=environment, **options
    )


def test_a_team_works_from_a_second_host(hosts):
    with hosts.stack() as stack:
        stack.start("--demo", "--public-host", SERVER_NAME)
        assert f"Chandlery is ready at {URL}\n" in stack.output
        assert "the demo's accounts: tenant@demo.example, " in stack.output
        ca_file = download_ca(hosts, stack)

        visitor = Visitor(URL, ca_file.read_text(), FORGED)
        hosts.client.call(visitor.sign_in, stack.accounts["tenant"])
        assert {cookie.secure for cookie in visitor.cookies} == {True}
        hosts.server.call(Visitor(stack.url).sign_in, stack.accounts["provider"])
        assert sign_in_addresses(stack) == [INSIDE_ADDRESS, "127.0.0.1"]
        assert f" {INSIDE_ADDRESS} POST 302 " in (stack.home / "logs/https.log").read_text()

        kubeconfig = hosts.folder / "downloaded.kubeconfig"
        kubeconfig.write_text(hosts.client.call(visitor.post, "/account/kubeconfig/", "/account/"))
        [cluster] = yaml.safe_load(kubeconfig.read_text())["clusters"]
        assert cluster["cluster"].keys() == {"server", "certificate-authority-data"}
        kubectl = Kubectl(kubeconfig, hosts.folder / "kubectl")
        order = manifests.service("orders", "postgresql-production", parameters={"instances": 2})
        hosts.client.call(kubectl.create, order)

        provider, token = terminal(hosts, "provider"), demo_token(stack, "provider")
        assert "--ca-file" in provider("login", URL, input=token, check=False).stderr
        provider("login", URL, "--ca-file", ca_file, input=token)
        ca_file.unlink()
        service = hosts.client.call(kubectl.until_phase, order, "Ready")
        request = hosts.client.call(kubectl.create, manifests.scale(service, 3))
        hosts.client.call(kubectl.until_phase, request, "AwaitingApproval")
        provider("approvals", "approve", f"acme-shop/{request['metadata']['name']}")
        hosts.client.call(kubectl.until_phase, request, "Succeeded")

        tenant = terminal(hosts, "tenant")
        tenant(
            "login", URL, "--ca-file", download_ca(hosts, stack), input=demo_token(stack, "tenant")
        )
        tenant("download", "orders", "--file", dump := hosts.folder / "orders.dump")
        assert dump.read_bytes().startswith(b"PGDMP")

        endpoints = {
            address["port"]
            for endpoint in service["status"]["endpoints"]
            for address in endpoint["addresses"]
        }
        assert public_ports(hosts) - endpoints == {8443, api_port(stack)}
    assert hosts.server.listening() == set()


@pytest.mark.long
def test_a_given_certificate_is_reloaded_and_a_broken_one_is_reported(hosts, request):
    authority = pki.create_ca("Example")
    chain, key = write_given_files(hosts.folder, authority, SERVER_NAME)

    def served():
        return hosts.client.call(served_certificate, SERVER_NAME, 443, authority.certificate)

    def read_status_page():
        with launched_chromium(request.config.getoption("--require-browser")) as chromium:
            browser, account = Browser(chromium), stack.accounts["provider"]
            page = browser.sign_in_at(f"https://{SERVER_NAME}", account, ignore_https_errors=True)
            page.get_by_role("link", name="Status").click()
            row = page.get_by_role("row", name="HTTPS certificate")
            expect(row).to_contain_text("is not a private key in PEM")
            assert browser.complaints == []

    with hosts.stack() as stack:
        files = ("--tls-cert", chain, "--tls-key", key)
        stack.start("--demo", "--public-host", SERVER_NAME, "--https-port=443", *files)
        context = ssl.create_default_context(cadata=authority.certificate)
        with closing(http.client.HTTPSConnection(SERVER_NAME, context=context)) as in_flight:
            hosts.client.call(in_flight.connect)
            in_flight.putrequest("GET", "/healthz")
            in_flight.putheader("Content-Length", "2")
            in_flight.endheaders(b"a")
            write_given_files(hosts.folder, authority, SERVER_NAME)
            renewed = pki.read_certificate(chain)
            eventually(lambda: served() == renewed)
            in_flight.send(b"b")
            assert (response := in_flight.getresponse()).read() == b"ok\n"
            assert response.headers["Strict-Transport-Security"] == "max-age=31536000"

        key.write_text("")
        eventually(lambda: f"Warning: {key} is not a private key in PEM." in stack.output)
        hosts.client.call(read_status_page)
        redirect = hosts.client.run("curl", "--include", f"http://{SERVER_NAME}:443/a?b").stdout
        assert f"Location: https://{SERVER_NAME}/a?b\n" in redirect

        master = hosts.server.call(lambda: stack.supervisor.state("https").pid)
        hosts.server.call(lambda: stack.supervisor.signal("https", "KILL"))
        eventually(lambda: (stack.home / "https/run/nginx.pid").read_text() != f"{master}\n")
        assert served() == renewed

        stack.stop()
        stack.start("--loopback-only")
        assert f"Chandlery is ready at {stack.url}\n" in stack.output
        assert public_ports(hosts) == set()


@pytest.mark.long
def test_the_stacks_own_certificates_are_renewed_while_it_runs(hosts):
    lifetime = timedelta(seconds=100)
    host = SERVER_IPV6_ADDRESS if hosts.has_ipv6 else SERVER_ADDRESS
    url = f"https://[{host}]:8443" if hosts.has_ipv6 else f"https://{host}:8443"
    with hosts.stack() as stack:
        home = Home(stack.home)
        home.set_public_host(host)
        ApiServer(home).program()
        ApiServer(home).write_kubeconfigs()
        etcds = (Etcd(home, "etcd"), Coordinator.for_home(home))
        for etcd in etcds:
            etcd.key_files("server")
            etcd.client_key_files()
        files = [file for file in home.root.glob("*/*.crt") if file.name != "ca.crt"]
        for file in files:
            set_dates(file, timedelta(), lifetime)
        expired_at = time.monotonic() + lifetime.total_seconds()

        stack.start("--demo")
        ca = download_ca(hosts, stack, url).read_text()
        first = hosts.client.call(served_certificate, host, 8443, ca)
        set_dates(next(home.root.glob("https/*/own.pem")), timedelta(days=-80), timedelta(days=10))
        eventually(lambda: hosts.client.call(served_certificate, host, 8443, ca) != first)

        tenant = stack.kubectl("tenant")
        service = hosts.client.call(tenant.create, manifests.service("orders"))
        hosts.client.call(tenant.until_phase, service, "Ready")
        watch = hosts.client.command(*tenant.command, "get", "managedservices", "-w", "-o=name")
        with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as watching:
            try:
                assert watching.stdout.readline().endswith("/orders\n")
                time.sleep(max(0, expired_at + 1 - time.monotonic()))
                assert not any(pki.is_due(pki.read_certificate(file)) for file in files)
                later = hosts.client.call(tenant.create, manifests.service("later"))
                assert any(line.endswith("/later\n") for line in watching.stdout)
            finally:
                watching.terminate()
        hosts.client.call(tenant.until_phase, later, "Ready")

        # After etcd's restart, the API server must connect with its renewed client certificate.
        assert all(hosts.server.call(etcd.is_healthy) for etcd in etcds)
        hosts.server.call(lambda: stack.supervisor.signal("etcd", "KILL"))
        admin = stack.kubectl("admin")
        eventually(lambda: hosts.server.call(admin, "create", "namespace", "renewed"))
        # Only the controller manager gives a namespace its ServiceAccount.
        eventually(lambda: hosts.server.call(admin, "get", "sa", "default", "-n", "renewed"))


@pytest.mark.long
def test_a_public_host_leaves_an_existing_clusters_address_alone(hosts):
    with hosts.stack() as first, hosts.stack(home=hosts.folder / "second") as stack:
        first.start()
        hosts.server.call(lambda: first.supervisor.stop("controller"))
        stack.folder = hosts.folder / "output"
        stack.folder.mkdir()
        cluster = ("--kubeconfig", str(first.home / "admin.kubeconfig"))
        stack.start("--demo", "--public-host", SERVER_NAME, *cluster)
        assert public_ports(hosts) == {8443}
        visitor = Visitor(URL, download_ca(hosts, stack).read_text())
        hosts.client.call(visitor.sign_in, stack.accounts["tenant"])
        kubeconfig = hosts.client.call(visitor.post, "/account/kubeconfig/", "/account/")
        assert f"https://127.0.0.1:{api_port(first)}" in kubeconfig


@pytest.mark.long
def test_the_manuals_reverse_proxy(hosts):
    page = (CHECKOUT / "docs/administrators/network.md").read_text("utf-8")
    page = page.replace("/etc/letsencrypt/live/db.example.com", str(hosts.folder))
    page = page.replace("db.example.com", SERVER_NAME)
    sample = re.search(r"```nginx\n(.*?)```", page, re.DOTALL)[1]
    url, arguments = re.search(r"CHANDLERY_URL=(\S+) chandlery up (.*)", page).groups()
    authority = pki.create_ca("Example")
    write_given_files(hosts.folder, authority, SERVER_NAME)
    for folder in ("var/tmp/nginx", "var/log/nginx"):
        (hosts.folder / folder).mkdir(parents=True)
    config = hosts.folder / "nginx.conf"
    config.write_text(f"daemon off; user root; pid nginx.pid; events {{}} http {{ {sample} }}")
    nginx = hosts.server.command(NGINX.prefix / "sbin/nginx", "-p", hosts.folder, "-c", config)

    with hosts.stack(settings={"CHANDLERY_URL": url}) as stack, subprocess.Popen(nginx) as proxy:
        try:
            stack.port = 8000
            stack.start("--demo", *arguments.split())
            visitor = Visitor(url, authority.certificate, FORGED)
            hosts.client.call(visitor.sign_in, stack.accounts["tenant"])
            assert {cookie.secure for cookie in visitor.cookies} == {True}
            assert sign_in_addresses(stack) == [INSIDE_ADDRESS]
            assert public_ports(hosts) == {443, api_port(stack)}
        finally:
            proxy.terminate()
