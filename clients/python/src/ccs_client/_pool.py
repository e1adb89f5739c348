"""Keeps connections between close calls, and lets go of them after a quiet time."""

import os
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from ._connection import Connection, Route

Kind = TypeVar("Kind", bound=Connection)


class Pool(Generic[Kind]):
    def __init__(self, connect: Callable[[Route], Kind], route: Route, linger: float) -> None:
        self.connect = connect
        self.pid = os.getpid()
        self.route = route
        self.linger = linger
        self._lock = threading.Lock()
        self._busy: set[Kind] = set()
        # Each with the time at which it goes, soonest first.
        self._idle: list[tuple[float, Kind]] = []
        self._has_sweeper = False

    def take(self) -> Kind:
        while True:
            with self._lock:
                if not self._idle:
                    break
                _, connection = self._idle.pop()
                self._busy.add(connection)
            if not connection.has_ended():
                return connection
            self.discard(connection)
        connection = self.connect(self.route)
        with self._lock:
            self._busy.add(connection)
        return connection

    def give_back(self, connection: Kind) -> None:
        with self._lock:
            self._busy.discard(connection)
            self._idle.append((time.monotonic() + self.linger, connection))
            if not self._has_sweeper:
                threading.Thread(target=self._sweep, name="ccs-client", daemon=True).start()
                self._has_sweeper = True

    def discard(self, connection: Kind) -> None:
        # A subscription that a fork inherited is still the parent's.
        if self.pid == os.getpid():
            # This takes no lock, as the garbage collector may end a subscription in a thread that holds it.
            self._busy.discard(connection)
            connection.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
            busy = self._busy.copy()
        for connection in busy:
            connection.interrupt()
        for _, connection in idle:
            connection.close()

    def _sweep(self) -> None:
        # Sleeping first lets one thread serve a whole run of calls.
        time.sleep(self.linger)
        while True:
            with self._lock:
                if not self._idle:
                    self._has_sweeper = False
                    return
                pause = self._idle[0][0] - time.monotonic()
                expired = self._idle.pop(0)[1] if pause <= 0 else None
            if expired:
                expired.close()
            else:
                time.sleep(pause)
