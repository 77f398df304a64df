"""How text travels: compressed, and never so that a download cut short could pass for a whole one."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from django.http import HttpRequest
from django.middleware.gzip import GZipMiddleware
from django.utils.cache import patch_vary_headers

TEXT = ("text/", "application/json", "image/svg+xml")
TABLES = ("text/csv", "text/tab-separated-values")
QUICK = 1  # Django's level takes longer than writing the table does, to save a further fifth


class TransferMiddleware(GZipMiddleware):
    """Pages get Django's compression, which pads each by a random length against the BREACH attack."""

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        kind = response.get("Content-Type", "")
        if response.status_code != 200 or not kind.startswith(TEXT):
            return response
        if response.streaming and request.META.get("SERVER_PROTOCOL") == "HTTP/1.0":
            return _whole(response)
        if not (response.streaming and kind.startswith(TABLES)):
            return super().process_response(request, response)
        patch_vary_headers(response, ["Accept-Encoding"])
        # A survey's link is copied from the query into each row, where the size could give the rest away.
        if "gzip" in request.headers.get("Accept-Encoding", "") and not request.GET:
            response.streaming_content, response["Content-Encoding"] = _gzipped(response.streaming_content), "gzip"
        return response


def _whole(response: Any) -> Any:
    """HTTP/1.0, which older proxies speak unless told otherwise, can show a cut only by a length sent beforehand."""
    chunks = list(response)
    response.streaming_content, response["Content-Length"] = chunks, sum(map(len, chunks))
    return response


def _gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(QUICK, wbits=zlib.MAX_WBITS | 16)  # 16 asks for gzip's wrapper
    yield from filter(None, map(packer.compress, chunks))
    yield packer.flush()
