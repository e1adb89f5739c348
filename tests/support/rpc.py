"""A bare JSON-RPC client that knows nothing of ccs."""

import itertools
import json
import socket

from .basics import PATIENCE


class RpcError(Exception):
    """`number` is JSON-RPC's code, and `code` is ccs's word for it."""

    def __init__(self, error):
        super().__init__(error)
        self.number = error["code"]
        self.message = error["message"]
        self.data = error.get("data")
        self.code = self.data.get("code") if isinstance(self.data, dict) else None


class Rpc:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.settimeout(PATIENCE)
        self.reader = self.socket.makefile("rb")
        self.ids = itertools.count(1)
        self.unclaimed = []

    def send(self, message):
        """Send one line: bytes and text as they are, anything else as JSON."""
        if not isinstance(message, bytes | str):
            message = json.dumps(message)
        self.socket.sendall((message.encode() if isinstance(message, str) else message) + b"\n")

    def receive(self):
        """Return the next message on the wire, or None once the server has hung up."""
        try:
            line = self.reader.readline()
        except ConnectionResetError:
            return None
        return json.loads(line) if line else None

    def start(self, method, /, **params):
        """Send a request, and return its id for `finish`."""
        request_id = next(self.ids)
        self.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    def finish(self, request_id):
        response = self.take(lambda message: message.get("id") == request_id)
        if "error" in response:
            raise RpcError(response["error"])
        return response["result"]

    def call(self, method, /, **params):
        return self.finish(self.start(method, **params))

    def notification(self):
        """Return the next message that the server sent unasked."""
        return self.take(lambda message: "id" not in message)

    def take(self, wanted):
        for message in self.unclaimed:
            if wanted(message):
                self.unclaimed.remove(message)
                return message
        while (message := self.receive()) is not None:
            if wanted(message):
                return message
            self.unclaimed.append(message)
        raise ConnectionError("the server hung up")

    def close(self):
        self.reader.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
