from collections.abc import Generator, Mapping
from typing import Any, TypeVar

from ._base import Base
from ._connection import Connection, Route, is_event, is_last, request, result_of
from ._errors import CcsConnectionError
from ._methods import Methods

Self = TypeVar("Self", bound="Client")


class Client(Base[Connection], Methods):
    """Calls ccs. It connects when it has something to ask, and does not keep the server alive otherwise.

    Calls block. Threads may share a client: each call in flight, and each subscription, has its own connection.
    """

    def _connect(self, route: Route) -> Connection:
        return Connection(route)

    def _bind(self) -> None:
        Methods.__init__(self, self.call, self._events)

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
                if is_event(message := connection.receive()):
                    yield message["params"]
                    if is_last(message["params"]):
                        break
        except CcsConnectionError:
            if not connection.is_interrupted:
                raise
        finally:
            pool.discard(connection)

    def close(self) -> None:
        """End every connection now. Calls in flight fail and subscriptions end. A later call connects again."""
        self._pool.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
