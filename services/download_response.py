"""Streams a service's data as an HTTP response, for the page and for the REST API."""

import re

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from chandlery.adapters.dump_transfer import STALL_SECONDS, has_hung_up
from chandlery.core.accounts.actor import get_actor
from chandlery.core.mirror.models import Service
from services.commands.downloads import DownloadClient, start_download

DUMP_MEDIA_TYPE = "application/octet-stream"


def download_response(request: HttpRequest, service: Service) -> StreamingHttpResponse:
    """Returns a chunked response. If the dump fails, it ends without its last chunk."""
    peer = request.META.get("gunicorn.socket")
    client = DownloadClient(
        detects_truncation=not _came_over_http_1_0(request),
        has_hung_up=lambda: peer is not None and has_hung_up(peer),
    )
    download = start_download(get_actor(request), service, client)
    if peer is not None:
        # gunicorn would wait for ever for a client that stops reading.
        peer.settimeout(STALL_SECONDS)
    headers = {
        "Content-Disposition": str(content_disposition_header(True, download.file_name)),
        "Chandlery-Load-Command": download.dump_format.load_command,
        # nginx would spool the dump to its own disk.
        "X-Accel-Buffering": "no",
    }
    return StreamingHttpResponse(download, DUMP_MEDIA_TYPE, headers=headers)


def _came_over_http_1_0(request: HttpRequest) -> bool:
    """Checks every hop. A proxy names the protocol of its own client in `Via`."""
    hops = [request.META.get("SERVER_PROTOCOL", ""), *request.headers.get("Via", "").split(",")]
    return any(re.match(r"\s*(HTTP/)?1\.0\b", hop) for hop in hops)
