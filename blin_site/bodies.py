"""Gives the site a request only once its whole body has arrived. waitress does this itself, and gunicorn does not."""

import json
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from experiments_app.tabular import MAX_BYTES

# A file a little over the limit still reaches the reader, whose refusal explains itself.
MAX_REQUEST_BYTES = 2 * MAX_BYTES
PIECE_BYTES = 1024 * 1024

TOO_LARGE = "413 Content Too Large", f"A file may have {MAX_BYTES // 2**20} MB at most."
CUT_SHORT = "400 Bad Request", "The request was cut short, and nothing was stored. Send it again."
NO_ROOM = "503 Service Unavailable", "The server's disk is full, and nothing was stored. Try again later."


def with_whole_bodies(site: WSGIApplication) -> WSGIApplication:
    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with SpooledTemporaryFile(PIECE_BYTES) as body:
            if refusal := _receive(environ, body):
                status, reason = refusal
                start_response(status, [("Content-Type", "application/json")])
                return [json.dumps({"detail": reason}).encode()]
            environ.update({"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body})
            body.seek(0)
            return site(environ, start_response)

    return application


def _receive(environ: WSGIEnvironment, body: IO[bytes]) -> tuple[str, str] | None:
    """Django alone would read a chunked body as empty, and act on the first part of one that broke off."""
    declared = int(environ.get("CONTENT_LENGTH") or 0)
    chunked = not declared and environ.get("wsgi.input_terminated")
    if declared > MAX_REQUEST_BYTES:
        return TOO_LARGE
    while wanted := PIECE_BYTES if chunked else min(PIECE_BYTES, declared - body.tell()):
        try:
            piece = environ["wsgi.input"].read(wanted)
        except OSError:
            return CUT_SHORT
        if not piece:
            return None if chunked else CUT_SHORT
        if body.tell() + len(piece) > MAX_REQUEST_BYTES:
            return TOO_LARGE
        try:
            body.write(piece)
            body.flush()
        except OSError:
            return NO_ROOM
    return None
