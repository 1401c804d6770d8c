"""Services of a whole stack, used from a second host."""

import json

import pytest

from tests.conformance.clients import CLASSES
from tests.conformance.conftest import ServiceUnderTest
from tests.engines.remote import answers
from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.stack import FROM_CHECKOUT, clean_environment
from tests.helpers.tokens import demo_token
from tests.helpers.two_hosts import (
    INSIDE_ADDRESS,
    OUTSIDE_ADDRESS,
    SERVER_ADDRESS,
    SERVER_NAME,
    SERVER_NETWORK,
    two_hosts,
)
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow
INSIDE, OUTSIDE = f"{INSIDE_ADDRESS}/32", f"{OUTSIDE_ADDRESS}/32"


def admitted(hosts, client, login):
    """Returns which of the client's two addresses can connect."""
    with hosts.client_outside():
        outside = answers(hosts.client, client, login)
    return [INSIDE] * answers(hosts.client, client, login) + [OUTSIDE] * outside


def provider_ranges(ranges):
    return "patch", "sdp", "local", *merge_patch_args({"spec": {"local": {"allowedCIDRs": ranges}}})


def test_a_tenant_narrows_the_providers_ranges_and_cannot_widen_them():
    def test(stack):
        subject, admin = ServiceUnderTest(stack, "valkey"), stack.kubectl("admin")

        def until_admitted(*ranges):
            eventually(lambda: admitted(hosts, subject.client, subject.login) == [*ranges])

        assert subject.login["host"] == SERVER_NAME
        assert subject.status["endpoints"][0]["reachableFrom"].startswith(SERVER_NETWORK)
        assert admitted(hosts, subject.client, subject.login) == [INSIDE]

        subject.declare(expose={"allowedCIDRs": [OUTSIDE]})
        limited = subject.tenant.until_reason(
            subject.service, "RangesLimited", "OutsideProviderRanges"
        )
        message = manifests.condition(limited, "RangesLimited")["message"]
        assert message.startswith(f"{OUTSIDE} has no effect.")
        until_admitted()

        assert "allowedCIDRs[0]" in admin.refused(*provider_ranges(["office"]))
        admin(*provider_ranges(["0.0.0.0/0", "::/0"]))
        until_admitted(OUTSIDE)
        subject.tenant.until(subject.service, lambda s: not manifests.condition(s, "RangesLimited"))
        subject.declare(expose=None)
        until_admitted(INSIDE, OUTSIDE)

    with two_hosts() as hosts, hosts.stack() as stack:
        hosts.server.call(test, stack.start("--demo", "--public-host", SERVER_NAME))


@pytest.mark.long
def test_existing_services_and_retained_engines_follow_the_public_host():
    client = CLASSES["postgresql"][1]

    def follow(subjects, host):
        """Waits for each Secret to name the host, and returns them with their first CA."""
        for subject in subjects:
            eventually(lambda s=subject: s.tenant.secret(s.binding)["host"] == host)
        return [s.tenant.secret(s.binding) | {"ca.crt": s.login["ca.crt"]} for s in subjects]

    def restart(stack, *options):
        stack.stop()
        stack.start(*options)

    def test(stack):
        live, retained = subjects = [ServiceUnderTest(stack, "postgresql") for _ in range(2)]
        retained.tenant.patch(retained.service, {"spec": {"deletionPolicy": "Retain"}})
        retained.tenant("delete", *object_args(retained.service))
        # As release 0.1.0 left it.
        [folder] = stack.files_of(retained.service)
        nginx = folder / "config/nginx.conf"
        nginx.write_text(nginx.read_text().replace("    proxy_bind $remote_addr;\n", ""))

        restart(stack, "--public-host", SERVER_NAME)
        for login in follow(subjects, SERVER_NAME):
            eventually(lambda login=login: admitted(hosts, client, login) == [INSIDE])
            assert hosts.client.call(client.read, login) == ["first"]
            address = hosts.client.call(client.value, login, "SELECT inet_client_addr()")
            assert address == "127.0.0.2"
        assert all(answers(hosts.server, client, subject.login) for subject in subjects)

        environment = clean_environment(
            CHANDLERY_URL=stack.url,
            CHANDLERY_TOKEN=demo_token(stack, "tenant"),
            CHANDLERY_PROJECT="acme-shop",
            XDG_CONFIG_HOME=str(hosts.folder / "config"),
        )

        def run(*arguments):
            return hosts.server.run(*FROM_CHECKOUT, *arguments, env=environment)

        for name in (live.name, retained.name):
            eventually(
                lambda n=name: json.loads(run("env", n, "-ojson").stdout)["host"] == SERVER_NAME
            )
        edited = run("edit", live.name, "--set", f"expose.allowedCIDRs={OUTSIDE}", "--wait")
        assert f"{OUTSIDE} has no effect." in edited.stderr
        assert f"{OUTSIDE} has no effect." in run("describe", live.name).stdout
        stack.kubectl("admin")(*provider_ranges([OUTSIDE]))
        for login in follow(subjects, SERVER_NAME):
            eventually(lambda login=login: admitted(hosts, client, login) == [OUTSIDE])
        run("edit", live.name, "--unset", "expose.allowedCIDRs")

        restart(stack, "--public-host", SERVER_ADDRESS)
        for login in follow(subjects, SERVER_ADDRESS):
            eventually(lambda login=login: admitted(hosts, client, login) == [OUTSIDE])

        restart(stack, "--loopback-only")
        assert {address for address, _ in hosts.server.listening()} == {"127.0.0.1"}
        assert follow(subjects, "localhost") == [subject.login for subject in subjects]

    with two_hosts() as hosts, hosts.stack() as stack:
        hosts.server.call(test, stack.start("--demo"))
