"""Gives the site a request only once its whole body has arrived. waitress does this itself, and gunicorn does not.

Django alone would read a chunked body as empty, and act on the first part of one that broke off.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.http import HttpResponse, JsonResponse

from experiments_app.services.work.outages import Outage
from experiments_app.tabular import MAX_BYTES
from experiments_app.transport.failures import outage_response

# A file a little over the limit still reaches the reader, whose refusal explains itself.
MAX_REQUEST_BYTES = 2 * MAX_BYTES
PIECE_BYTES = 1024 * 1024


class TooLarge(Exception):
    pass


def with_whole_bodies(site: WSGIApplication) -> WSGIApplication:
    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        body = SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115 - closing it raises on a full disk
        try:
            if refusal := _receive(environ, body):
                start_response(f"{refusal.status_code} {refusal.reason_phrase}", list(refusal.items()))
                return [refusal.content]
            environ.update({"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body})
            body.seek(0)
            return site(environ, start_response)
        finally:
            with suppress(OSError):
                body.close()

    return application


def _receive(environ: WSGIEnvironment, body: IO[bytes]) -> HttpResponse | None:
    """Fills `body`, or gives the answer that says why not."""
    pieces = _pieces(environ)
    try:
        try:
            for piece in pieces:
                body.write(piece)
            body.flush()
        except OSError:
            for _ in pieces:  # a client that cannot finish sending never reads the answer
                pass
            return outage_response(Outage.DISK, environ["PATH_INFO"])
    except TooLarge:
        reason, status = f"A file may have {MAX_BYTES // 2**20} MB at most.", 413
    except EOFError:
        reason, status = "The request was cut short, and nothing was stored. Send it again.", 400
    else:
        return None
    return JsonResponse({"detail": reason, "errors": []}, status=status)


def _pieces(environ: WSGIEnvironment) -> Iterator[bytes]:
    declared, received = int(environ.get("CONTENT_LENGTH") or 0), 0
    chunked = not declared and environ.get("wsgi.input_terminated")
    while max(declared, received) <= MAX_REQUEST_BYTES:
        try:
            piece = environ["wsgi.input"].read(PIECE_BYTES if chunked else min(PIECE_BYTES, declared - received))
        except OSError as error:
            raise EOFError from error
        if not piece:
            if received < declared:
                raise EOFError
            return
        received += len(piece)
        yield piece
    raise TooLarge
