"""When a service's certificates are renewed, and that clients' CA certificates go on working."""

from datetime import timedelta

import pytest

from chandlery.adapters import pki
from chandlery.adapters.home import Home
from chandlery.controller.families.registry import build_local_plane
from tests.helpers.certificates import age

YEAR = timedelta(days=365)


@pytest.fixture
def plane(tmp_path):
    return build_local_plane("local", Home(tmp_path))


@pytest.fixture
def secrets(plane):
    return plane.drivers["valkey"].generate_secrets("cache")


def renew(plane, secrets):
    return plane.drivers["valkey"].exposure.renew_certificates(secrets)


def test_the_certificate_follows_the_public_host(plane, secrets):
    assert renew(plane, secrets) == {}
    for host in ("db.example.com", "2001:db8::1", "192.0.2.1", None):
        plane.home.set_public_host(host)
        renewed = renew(plane, secrets)
        assert [*renewed] == ["tls.crt"]
        hosts = pki.list_hosts(pki.parse_certificate(renewed["tls.crt"]))
        assert hosts == ["localhost", "127.0.0.1", *filter(None, [host])]
        secrets |= renewed
        assert renew(plane, secrets) == {}


@pytest.mark.parametrize("name", ["ca.crt", "tls.crt"])
@pytest.mark.parametrize(("years_left", "due"), [(4, False), (3, True), (-1, True)])
def test_a_certificate_is_renewed_in_the_last_third_of_its_life(
    plane, secrets, name, years_left, due
):
    secrets[name] = age(secrets, name, years_left * YEAR)
    renewed = renew(plane, secrets)
    assert [*renewed] == [name] * due
    assert renew(plane, secrets | renewed) == {}
    for server in (secrets, secrets | renewed):
        for client in (secrets, secrets | renewed):
            authority = pki.parse_certificate(client["ca.crt"])
            pki.parse_certificate(server["tls.crt"]).verify_directly_issued_by(authority)
