"""What the blocking client and the one for asyncio share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic

from ._connection import Route
from ._errors import misused
from ._pool import Kind, Pool


class Base(ABC, Generic[Kind]):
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
        self._last_pool = Pool(self._connect, route, max(linger_ms, 0) / 1000)
        self._bind()

    @property
    def _pool(self) -> Pool[Kind]:
        # After a fork, two processes on one connection would take each other's answers.
        if self._last_pool.pid != os.getpid():
            self._last_pool = Pool(self._connect, self._last_pool.route, self._last_pool.linger)
        return self._last_pool

    @abstractmethod
    def _connect(self, route: Route) -> Kind: ...

    @abstractmethod
    def _bind(self) -> None:
        """Give the generated methods their way of calling."""
