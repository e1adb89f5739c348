"""JSON-RPC on one link, a call at a time. A request is never sent twice."""

import contextlib
import functools
import json
import logging
import os
import re
import select
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from ._errors import CcsConnectionError, CcsError, disconnected, misused
from ._methods import MAX_LINE_BYTES

KEPT_STDERR = 2000
# How many seconds a command gets to say why it ended, and to end when told to.
LAST_WORDS = 1.0
READ_BYTES = 1 << 17
HELLO_ID, CALL_ID = 0, 1
# What `ccs rpc` says on stderr if the running server is of another version.
MISMATCH = re.compile(r"^ccs: this client is version .*", re.MULTILINE)

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Route:
    command: list[str]
    socket: str | None
    cwd: str
    env: dict[str, str] = field(repr=False)


def request(method: str, params: Mapping[str, Any], request_id: int = CALL_ID) -> bytes:
    """Return a call's line, without the parameters that are None."""
    given = {name: value for name, value in params.items() if value is not None}
    try:
        line = _encode({"jsonrpc": "2.0", "id": request_id, "method": method, "params": given}).encode()
    except (TypeError, ValueError) as error:
        raise misused(f"cannot send the parameters of {method}: {error}", "give plain JSON values") from None
    if len(line) > MAX_LINE_BYTES:
        raise misused(f"the call is longer than the limit of {MAX_LINE_BYTES} bytes", "send it in parts")
    return line + b"\n"


def is_unicode(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


@functools.cache
def warn_once(warning: str) -> None:
    logging.getLogger("ccs_client").warning("%s", warning)


class Connection:
    def __init__(self, route: Route) -> None:
        self.is_interrupted = False
        self._route = route
        self._child: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None
        self._unsent = b""
        self._has_answered = False
        with contextlib.ExitStack() as resources:
            if route.socket is None:
                self._socket = self._run(resources)
            else:
                self._socket = self._dial(route.socket, resources)
            self._prepare(resources)
            self._resources = resources.pop_all()
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def _prepare(self, resources: contextlib.ExitStack) -> None:
        # The program may have set a default timeout, and a `wait` can take any time.
        self._socket.settimeout(None)
        self._reader = resources.enter_context(self._socket.makefile("rb", READ_BYTES))

    def _run(self, resources: contextlib.ExitStack) -> socket.socket:
        route = self._route
        # Unlike a pipe, a file needs no thread to empty it.
        stderr = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        ours, theirs = socket.socketpair()
        resources.enter_context(ours)
        with theirs:
            theirs.settimeout(None)
            end = theirs.fileno()
            try:
                process = subprocess.Popen(
                    route.command, stdin=end, stdout=end, stderr=stderr, cwd=route.cwd, env=route.env
                )
            except OSError as error:
                hint = "install it, or name another with `command`"
                raise disconnected(f"cannot run `{shlex.join(route.command)}`: {error}", hint) from error
        self._child = process, stderr
        return ours

    def _dial(self, path: str, resources: contextlib.ExitStack) -> socket.socket:
        ours = resources.enter_context(socket.socket(socket.AF_UNIX))
        try:
            # `hello` carries the whole environment, which is for no other user to see.
            if os.stat(path).st_uid != os.geteuid():
                raise PermissionError("it belongs to another user")
            ours.connect(path)
        except OSError as error:
            hint = (
                "have systemd or launchd hold it, or leave out `socket` so that `ccs rpc` starts the server"
            )
            raise disconnected(f"cannot use the socket {path}: {error}", hint) from error
        env = {name: value for name, value in self._route.env.items() if is_unicode(name + value)}
        self._unsent = request("hello", {"cwd": self._route.cwd, "env": env}, HELLO_ID)
        return ours

    def has_ended(self) -> bool:
        """Between calls the server sends nothing, so anything to read is the end."""
        return self.is_interrupted or bool(self._poll.poll(0))

    def exchange(self, line: bytes) -> dict[str, Any]:
        """Send a request, and return its answer."""
        # If the other side has gone, reading tells why.
        with contextlib.suppress(OSError):
            self._socket.sendall(self._unsent + line, getattr(socket, "MSG_NOSIGNAL", 0))
        self._unsent = b""
        while not is_answer(message := self.receive()):
            pass
        self._show_mismatch()
        return message

    def _show_mismatch(self) -> None:
        """The command has said it, if at all, before its first answer."""
        if self._child and not self._has_answered:
            self._has_answered = True
            said = os.pread(self._child[1].fileno(), KEPT_STDERR, 0).decode(errors="replace")
            for warning in MISMATCH.findall(said):
                warn_once(warning)

    def receive(self) -> dict[str, Any]:
        try:
            line = self._reader.readline()
        except OSError:
            line = b""
        if self.is_interrupted or not line.endswith(b"\n"):
            raise self._lost()
        return parse(line)

    def _lost(self) -> CcsConnectionError:
        cause = "the client was closed" if self.is_interrupted else "the server went away"
        if self._child and not self.is_interrupted:
            process, stderr = self._child
            status = ""
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = f" ({process.wait(LAST_WORDS)})"
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - KEPT_STDERR))
            said = stderr.read().decode(errors="replace").strip()
            cause = f"`{shlex.join(self._route.command)}` ended{status} without an answer"
            cause += f": {said}" if said else ""
        return disconnected(cause, "the call may have taken effect, so look before you repeat it")

    def interrupt(self) -> None:
        """End the link from any thread. The one that uses the connection still closes it."""
        self.is_interrupted = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if self._child:
            # ssh would otherwise stay until the call that nobody waits for any more is answered.
            self._child[0].terminate()

    def close(self) -> None:
        self.interrupt()
        self._resources.close()
        if self._child:
            process = self._child[0]
            try:
                process.wait(LAST_WORDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def parse(line: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        message = json.loads(line)
        if isinstance(message, dict) and message.get("jsonrpc") == "2.0":
            return message
    hint = "the command, and the shell that starts it, must print nothing else on stdout"
    raise disconnected(f"expected JSON-RPC, got {line[:200].decode(errors='replace')!r}", hint)


def is_answer(message: dict[str, Any]) -> bool:
    """Whether it answers the call. The refusal of anything else is raised."""
    if message.get("id") != CALL_ID and "error" in message:
        result_of(message)
    return message.get("id") == CALL_ID


def is_event(message: dict[str, Any]) -> bool:
    return str(message.get("method")).endswith(".event")


def is_last(event: dict[str, Any]) -> bool:
    return event.get("event") == "gone"


def result_of(answer: dict[str, Any]) -> Any:
    if error := answer.get("error"):
        raise CcsError(error["message"], error["data"])
    return answer["result"]
