"""Certificates with chosen dates, and a client that uses the console over verified HTTPS."""

import http.cookiejar
import re
import socket
import ssl
import urllib.request
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from chandlery.adapters import pki


def with_dates(certificate, ca_key, start, end):
    """Returns the same certificate, valid from `start` to `end`, which count from now."""
    old, now = x509.load_pem_x509_certificate(certificate.encode()), datetime.now(UTC)
    builder = x509.CertificateBuilder(
        old.issuer,
        old.subject,
        old.public_key(),
        x509.random_serial_number(),
        (now + start).replace(tzinfo=None),
        (now + end).replace(tzinfo=None),
        list(old.extensions),
    )
    signed = builder.sign(
        serialization.load_pem_private_key(ca_key.encode(), None), hashes.SHA256()
    )
    return signed.public_bytes(serialization.Encoding.PEM).decode()


def set_dates(file, start, end):
    """Changes the dates of a certificate file that lies beside its CA's key."""
    file.write_text(with_dates(file.read_text(), (file.parent / "ca.key").read_text(), start, end))


def write_given_files(folder, authority, host, start=timedelta(hours=-1), end=timedelta(days=90)):
    """Writes a certificate chain and its key, as an administrator would get them."""
    pair = pki.issue_server_certificate(authority, host, end)
    chain, key = folder / "fullchain.pem", folder / "privkey.pem"
    chain.write_text(
        with_dates(pair.certificate, authority.key, start, end) + authority.certificate
    )
    key.write_text(pair.key)
    return chain, key


def served_certificate(host, port, ca):
    context = ssl.create_default_context(cadata=ca)
    with (
        socket.create_connection((host, port), 30) as plain,
        context.wrap_socket(plain, server_hostname=host) as connection,
    ):
        return x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))


class Visitor:
    """Keeps cookies and follows redirects. Like a browser, it sends no secure cookie over HTTP."""

    def __init__(self, url, ca=None, headers=()):
        self.url, self.cookies = url, http.cookiejar.CookieJar()
        self.opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cadata=ca)),
            urllib.request.HTTPCookieProcessor(self.cookies),
        )
        self.opener.addheaders = list(dict(headers).items())

    def get(self, path):
        with self.opener.open(self.url + path, timeout=60) as response:
            return response.read().decode()

    def post(self, path, form_page, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(form_page))[1]
        body = urlencode({"csrfmiddlewaretoken": token, **fields}).encode()
        request = urllib.request.Request(self.url + path, body, {"Origin": self.url})  # noqa: S310
        with self.opener.open(request, timeout=60) as response:
            return response.read().decode()

    def sign_in(self, account):
        path = "/accounts/login/"
        page = self.post(path, path, login=account["email"], password=account["password"])
        assert "Sign out" in page
        return self
