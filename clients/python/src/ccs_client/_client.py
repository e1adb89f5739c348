import os
from collections.abc import Generator, Mapping, Sequence
from typing import Any, TypeVar

from ._connection import Route, request, result_of
from ._errors import CcsConnectionError, misused
from ._methods import Methods
from ._pool import Pool

Self = TypeVar("Self", bound="Client")


class Client(Methods):
    """Calls ccs. It connects when it has something to ask, and does not keep the server alive otherwise.

    Calls block. Threads may share a client: each call in flight, and each `watch`, has a connection of its own.
    """

    def __init__(
        self,
        *,
        command: Sequence[str | os.PathLike[str]] | None = None,
        socket: str | os.PathLike[str] | None = None,
        cwd: str | os.PathLike[str] = ".",
        env: Mapping[str, str] | None = None,
        linger_ms: int = 1000,
    ) -> None:
        """Make a client. Nothing is started yet.

        command: What speaks the protocol, such as `["ssh", host, "ccs", "rpc"]`. The default is `["ccs", "rpc"]`.

        socket: The path of a socket to use in place of a command. Nothing starts a server for it.

        cwd: Where relative paths start. The default is the current directory, as it is now.

        env: The whole environment. The default is this process's, as it is now.

        linger_ms: How long a connection with nothing in flight is kept for the next call.
        """
        if command is not None and (socket is not None or isinstance(command, str) or not command):
            hint = 'give either a socket, or a list such as ["ssh", host, "ccs", "rpc"]'
            raise misused("cannot use that command", hint)
        route = Route(
            command=[os.fspath(word) for word in command or ("ccs", "rpc")],
            socket=None if socket is None else os.path.abspath(socket),
            cwd=os.path.abspath(cwd),
            env=dict(os.environ if env is None else env),
        )
        self._last_pool = Pool(route, max(linger_ms, 0) / 1000)
        super().__init__(self.call, self._events)

    @property
    def _pool(self) -> Pool:
        # After a fork, two processes on one connection would take each other's answers.
        if self._last_pool.pid != os.getpid():
            self._last_pool = Pool(self._last_pool.route, self._last_pool.linger)
        return self._last_pool

    def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Call any method by name, such as one that is newer than this package."""
        line, pool = request(method, params or {}), self._pool
        connection = pool.take()
        try:
            answer = connection.exchange(line)
        except BaseException:
            # After Ctrl-C, the answer could still come, and be taken for the next call's.
            pool.discard(connection)
            raise
        pool.give_back(connection)
        return result_of(answer)

    def _events(self, method: str, params: Mapping[str, Any]) -> Generator[Any, None, None]:
        line, pool = request(method, params), self._pool
        connection = pool.take()
        try:
            result_of(connection.exchange(line))
            while not connection.is_interrupted:
                message = connection.receive()
                if message.get("method") == "watch.event":
                    yield message["params"]
        except CcsConnectionError:
            if not connection.is_interrupted:
                raise
        finally:
            pool.discard(connection)

    def close(self) -> None:
        """End every connection now. Calls in flight fail and watches end. A later call connects again."""
        self._pool.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
