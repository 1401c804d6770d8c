"""Extracts the host name from a registry row's host or URL."""

from urllib.parse import urlsplit


def extract_host(address: str) -> str:
    try:
        netloc = urlsplit(address if "://" in address else f"//{address}").netloc
    except ValueError:
        return address
    netloc = netloc.rpartition("@")[2]
    return netloc[1:].partition("]")[0] if netloc.startswith("[") else netloc.partition(":")[0]
