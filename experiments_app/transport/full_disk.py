"""Waitress stores a large request on disk before the app sees it. With the disk full it would just hang up."""

from contextlib import suppress

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from experiments_app.services.work.outages import Outage
from experiments_app.transport.failures import outage_response


class _Body(OverflowableBuffer):
    """After a write has failed it drops the rest, so that the client can finish sending and read the answer."""

    lost = False

    def append(self, s: bytes) -> None:
        try:
            if not self.lost:
                super().append(s)
        except OSError:
            self.lost = True
            with suppress(OSError):
                self.close()
            self.buf, self.strbuf = None, b""


class _NoRoom(Error):
    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        response = outage_response(Outage.DISK, path=self.body)
        return f"{response.status_code} {response.reason_phrase}", list(response.items()), response.content


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.completed and self.body_rcv is not None and self.body_rcv.buf.lost:
            self.error = _NoRoom(self.path)
        return consumed


class Channel(HTTPChannel):
    """A connection that answers such a request with the app's own 503."""

    parser_class = _Parser
