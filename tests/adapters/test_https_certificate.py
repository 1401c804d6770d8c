import subprocess
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from chandlery.adapters import pki
from chandlery.adapters.home import Home
from chandlery.adapters.https_certificate import CertificateError, HttpsCertificate
from tests.helpers.https import set_dates, with_dates, write_given_files

HOST, DAY = "db.example.com", timedelta(days=1)
AUTHORITY = pki.create_ca("Example")


def verify(ca, certificate, host):
    store = Store([x509.load_pem_x509_certificate(ca.encode())])
    verifier = PolicyBuilder().store(store).build_server_verifier(pki._alternative_name(host))
    verifier.verify(x509.load_pem_x509_certificate(certificate.encode()), [])


@pytest.fixture
def given(tmp_path):
    files = write_given_files(tmp_path, AUTHORITY, HOST)
    certificate = HttpsCertificate(Home(tmp_path / "home"), HOST, files)
    assert certificate.refresh()
    return certificate


@pytest.mark.parametrize("host", [HOST, "192.0.2.10", "2001:db8::1"])
def test_the_homes_ca_is_good_for_the_public_host_and_for_no_other(tmp_path, host):
    own = HttpsCertificate(Home(tmp_path), host, None)
    assert (own.refresh(), own.refresh(), own.describe_problem()) == (True, False, "")
    ca = pki.KeyPair(own.ca_file.read_text(), own.ca_file.with_suffix(".key").read_text())
    verify(ca.certificate, own.served_file.read_text(), host)
    for other in ("www.example.com", "192.0.2.11", "2001:db8::2"):
        with pytest.raises(VerificationError):
            verify(ca.certificate, pki.issue_server_certificate(ca, other, DAY).certificate, other)


def test_the_homes_certificate_is_renewed_in_the_last_third_of_its_life(tmp_path):
    own = HttpsCertificate(Home(tmp_path), HOST, None)
    own.refresh()
    fingerprint = own.ca_fingerprint
    set_dates(own.served_file, -59 * DAY, 31 * DAY)
    assert not own.refresh()
    set_dates(own.served_file, -61 * DAY, 29 * DAY)
    assert own.refresh()
    assert not pki.is_due(pki.read_certificate(own.served_file))
    assert own.ca_fingerprint == fingerprint


def test_a_renewed_ca_and_its_old_copy_verify_the_same_certificates(tmp_path):
    files = pki.ensure_key_files(tmp_path, "server")
    for file in (files.ca, files.certificate):
        set_dates(file, -3000 * DAY, 650 * DAY)
    old_ca, old, key = (file.read_text() for file in (files.ca, files.certificate, files.key))
    assert list(pki.renew_folder(tmp_path)) == [files.ca, files.certificate]
    assert list(pki.renew_folder(tmp_path)) == []
    verify(old_ca, files.certificate.read_text(), "localhost")
    verify(files.ca.read_text(), old, "localhost")
    assert files.key.read_text() == key


def test_a_certificate_gains_and_loses_a_host(tmp_path):
    files = pki.ensure_key_files(tmp_path, "server")
    pki.set_hosts(files, [HOST])
    verify(files.ca.read_text(), files.certificate.read_text(), HOST)
    pki.set_hosts(files, [])
    assert pki.list_hosts(pki.read_certificate(files.certificate)) == ["localhost", "127.0.0.1"]


def test_given_files_are_copied_again_only_when_they_change(given, tmp_path):
    assert (given.refresh(), given.describe_problem()) == (False, "")
    chain, _ = write_given_files(tmp_path, AUTHORITY, "*.example.com")
    assert given.refresh()
    assert given.served_file.read_text().startswith(chain.read_text())
    assert given.served_file.stat().st_mode & 0o777 == 0o600


def encrypt(_, key):
    loaded = serialization.load_pem_private_key(key.read_bytes(), None)
    encryption = serialization.BestAvailableEncryption(b"secret")
    key.write_bytes(
        loaded.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
        )
    )


def reissue(host=HOST, **dates):
    return lambda chain, _: write_given_files(chain.parent, AUTHORITY, host, **dates)


def weaken(chain, key):
    command = (
        f"openssl req -x509 -newkey rsa:1024 -nodes -subj /CN=a -addext subjectAltName=DNS:{HOST}"
    )
    subprocess.run([*command.split(), "-out", chain, "-keyout", key], check=True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda chain, _: chain.unlink(), "Cannot read .*fullchain.pem: no such file"),
        (lambda chain, _: chain.write_text(""), "is not a certificate in PEM"),
        (lambda chain, _: chain.write_text(chain.read_text()[:-99]), "cut short|not a certificate"),
        (lambda _, key: key.write_text("?"), "is not a private key in PEM"),
        (lambda _, key: key.write_text(AUTHORITY.key), "is not the key of the first certificate"),
        (encrypt, "has a passphrase"),
        (weaken, "OpenSSL refuses .*key too small"),
        (reissue("www.example.com"), f"is not for {HOST}: .* are www.example.com"),
        (reissue("*.com"), f"is not for {HOST}"),
        (reissue(start=DAY), "is not valid before"),
        (reissue(start=-DAY, end=timedelta(minutes=-1)), "expired on"),
    ],
)
def test_a_broken_renewal_keeps_the_last_certificate_and_says_why(given, damage, cause):
    before = given.served_file.read_text()
    damage(*given.files)
    with pytest.raises(CertificateError, match=cause) as refusal:
        given.refresh()
    assert given.served_file.read_text() == before
    assert given.describe_problem().startswith(f"{refusal.value} The console keeps its last")


def test_a_given_certificate_that_nobody_renews_is_reported(given):
    chain, _ = given.files
    chain.write_text(with_dates(chain.read_text(), AUTHORITY.key, -80 * DAY, 10 * DAY))
    given.refresh()
    assert given.describe_problem().endswith(f" UTC. Renew {chain}.")
