"""An HTTP client that reaches the web pods as if through an ingress."""

from http.cookies import SimpleCookie
from itertools import cycle
from urllib.parse import urlsplit

import urllib3

from tests.deploy.helm import HOST

FORWARDED = {"Host": HOST, "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}


class Visitor:
    """A person behind an ingress that ends TLS, and sends each request to the next web pod."""

    def __init__(self, pods):
        self._pods, self.cookies = cycle(pods), SimpleCookie()

    def get(self, address, **fields):
        return self._send("GET", address, {}, fields=fields)

    def post(self, address, **form):
        headers = {"Origin": f"https://{HOST}", "X-CSRFToken": self.cookies["csrftoken"].value}
        return self._send("POST", address, headers, fields=form, encode_multipart=False)

    def read(self, address):
        response = self.get(address)
        assert response.status == 200, response.headers
        return response.data.decode()

    def submit(self, address, **form):
        """Opens the form and sends it. Returns where that leads."""
        self.read(address)
        response = self.post(address, **form)
        assert response.status == 302, response.data.decode()
        return response.headers["Location"]

    def _send(self, method, address, headers, **body):
        cookies = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in self.cookies.items())
        path = urlsplit(address)._replace(scheme="", netloc="").geturl()
        with urllib3.PoolManager(retries=False) as pool:
            response = pool.request(
                method,
                next(self._pods).url("http") + path,
                headers=FORWARDED | headers | {"Cookie": cookies},
                **body,
            )
        for line in response.headers.getlist("Set-Cookie"):
            self.cookies.load(line)
        return response
