"""Edits connection URIs."""

from urllib.parse import quote


def with_ca_file(uri: str, parameter: str | None, path: str) -> str:
    """Returns the URI with the CA's file named in it, if its client has a parameter for that."""
    if parameter is None:
        return uri
    return f"{uri}{'&' if '?' in uri else '?'}{parameter}={quote(path)}"
