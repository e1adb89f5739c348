import asyncio
import contextlib
from collections.abc import AsyncGenerator, Mapping
from typing import Any, TypeVar

from ._base import Base
from ._connection import (
    READ_BYTES,
    Connection,
    Route,
    is_answer,
    is_event,
    is_last,
    parse,
    request,
    result_of,
)
from ._errors import CcsConnectionError
from ._methods import AsyncMethods
from ._pool import Pool

Self = TypeVar("Self", bound="AsyncClient")


class AsyncConnection(Connection):
    def _prepare(self, resources: contextlib.ExitStack) -> None:
        self._socket.setblocking(False)
        self._unread = bytearray()

    async def ask(self, line: bytes) -> dict[str, Any]:
        """Send a request, and return its answer."""
        # If the other side has gone, reading tells why.
        with contextlib.suppress(OSError):
            await asyncio.get_running_loop().sock_sendall(self._socket, self._unsent + line)
        self._unsent = b""
        while not is_answer(message := await self.listen()):
            pass
        self._show_mismatch()
        return message

    async def listen(self) -> dict[str, Any]:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched, chunk = len(self._unread), b""
            with contextlib.suppress(OSError):
                chunk = await asyncio.get_running_loop().sock_recv(self._socket, READ_BYTES)
            if self.is_interrupted or not chunk:
                raise await asyncio.to_thread(self._lost)
            self._unread += chunk
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return parse(line)


async def discard(pool: Pool[AsyncConnection], connection: AsyncConnection) -> None:
    # The server stops waiting as soon as the link has ended. Only reaping the command takes time.
    connection.interrupt()
    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, pool.discard, connection))


class AsyncClient(Base[AsyncConnection], AsyncMethods):
    """As `Client`, for asyncio. Each call in flight, and each subscription, has a connection of its own.

    Cancelling a call ends its connection, so the server stops waiting. A change that has begun runs to its end.
    """

    def _connect(self, route: Route) -> AsyncConnection:
        return AsyncConnection(route)

    def _bind(self) -> None:
        AsyncMethods.__init__(self, self.call, self._events)

    async def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Call any method by name, such as one that is newer than this package."""
        line, pool = request(method, params or {}), self._pool
        connection = pool.take()
        try:
            answer = await connection.ask(line)
        except BaseException:
            await discard(pool, connection)
            raise
        pool.give_back(connection)
        return result_of(answer)

    async def _events(self, method: str, params: Mapping[str, Any]) -> AsyncGenerator[Any, None]:
        line, pool = request(method, params), self._pool
        connection = pool.take()
        try:
            result_of(await connection.ask(line))
            while not connection.is_interrupted:
                if is_event(message := await connection.listen()):
                    yield message["params"]
                    if is_last(message["params"]):
                        break
        except CcsConnectionError:
            if not connection.is_interrupted:
                raise
        finally:
            await discard(pool, connection)

    async def close(self) -> None:
        """End every connection now. Calls in flight fail and subscriptions end. A later call connects again."""
        await asyncio.to_thread(self._pool.close)

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
