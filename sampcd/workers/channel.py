"""Pickled messages over a socket."""

import socket
from pickle import dumps, loads  # bound now, so that an example which patches pickle cannot cut the line
from typing import Any, NamedTuple

_HEADER = 8
_READ_AHEAD = 1 << 14


class Returned(NamedTuple):
    """The last message of a call that ended normally."""

    value: Any


class Raised(NamedTuple):
    """The last message of a call that raised."""

    error: str


class Overflowed(NamedTuple):
    """The last message of a worker that printed more than it may."""

    limit: int


class Channel:
    def __init__(self, connection: socket.socket, read_ahead: bool = False) -> None:
        """A side that is sent descriptors must not `read_ahead`: a plain read of their byte would drop them."""
        self.socket = connection
        self._least_read = _READ_AHEAD if read_ahead else 0
        self._buffer = bytearray()

    def wait_at_most(self, seconds: float) -> None:
        if self.socket.gettimeout() != seconds:  # setting it is a system call
            self.socket.settimeout(seconds)

    def send(self, message: object) -> None:
        data = dumps(message)
        self.socket.sendall(len(data).to_bytes(_HEADER, "big") + data)

    def receive(self) -> Any:
        """The next message. If the socket times out, a later call carries on where this one stopped."""
        self._fill(_HEADER)
        end = _HEADER + int.from_bytes(self._buffer[:_HEADER], "big")
        self._fill(end)
        data = self._buffer[_HEADER:end]
        del self._buffer[:end]
        return loads(data)

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            chunk = self.socket.recv(min(max(size - len(self._buffer), self._least_read), 1 << 20))
            if not chunk:
                raise EOFError
            self._buffer += chunk
