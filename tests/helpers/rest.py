"""Calls the REST API in this process."""

import json

from django.test import Client

from tests.helpers.tokens import personal_token

SHOP = "/projects/acme-shop"


class ApiClient:
    def __init__(self, secret):
        self.secret = secret

    @classmethod
    def of(cls, console, who, *scopes):
        return cls(personal_token(console.users[who], *scopes))

    def __call__(self, method, path, body=None, *, content_type="application/json", **headers):
        """Sends a request. A body of bytes is sent unchanged, and any other as JSON."""
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        client = Client(raise_request_exception=False)
        return client.generic(
            method.upper(),
            f"/api/v1{path.removeprefix('/api/v1')}",
            data,
            content_type,
            headers={"Authorization": f"Bearer {self.secret}"} | headers,
        )

    def get(self, path):
        response = self("get", path)
        assert response.status_code == 200, response.text
        return response.json()


def status_and_reason(response):
    """Checks that the response is an RFC 9457 problem, and returns its status and reason."""
    assert response["Content-Type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["requestID"] == response["X-Request-ID"]
    assert problem["title"]
    assert problem["detail"]
    return response.status_code, problem["reason"]
