"""Many clients, and many sessions."""

import selectors
import time

from support.processes import read

from .fleet import grow, world_of
from .measure import floor, medians, ms, ratio, request, table

LS = b'{"jsonrpc":"2.0","id":1,"method":"ls"}\n'


def throughput(world, clients, seconds=2):
    """Return the listings a second that so many clients get, each asking again as soon as it is answered."""
    connections = [world.rpc() for _ in range(clients)]
    selector, answers, began = selectors.DefaultSelector(), 0, time.monotonic()
    for connection in connections:
        selector.register(connection.socket, selectors.EVENT_READ, bytearray())
        connection.socket.sendall(LS)
    while time.monotonic() - began < seconds:
        for key, _ in selector.select():
            key.data.extend(key.fileobj.recv(1 << 20))
            if key.data.endswith(b"\n"):
                assert b'"result"' in key.data[:60], key.data
                answers += 1
                key.data.clear()
                key.fileobj.sendall(LS)
    for connection in connections:
        connection.close()
    return answers / (time.monotonic() - began)


def peak_megabytes(pid):
    line = next(line for line in read(pid, "status").splitlines() if line.startswith(b"VmHWM"))
    return int(line.split()[1]) / 1024


def run():
    rows, first = {}, None
    with world_of() as world:
        for size in (24, 200, 2000):
            grow(world, size)
            world.kill_server()
            rpc = world.rpc()
            times = medians({"floor": floor(world), "ls": request(rpc, "ls")}, 50)
            (server,) = world.processes("ccsd")
            memory = peak_megabytes(server)
            first = (times["ls"], memory) if size == 200 else first
            one, many = throughput(world, 1), throughput(world, 64)
            for row, cell in {
                (
                    "`ls` on an open connection",
                    "",
                ): f"{ms(times['ls'])}, {ratio(times['ls'], times['floor'])} the floor",
                ("Its time, to that at 200", "10×"): ratio(times["ls"], first[0]) if size > 200 else "",
                ("Peak memory of `ccsd`", "15 MB"): f"{memory:.1f} MB",
                ("That memory, to that at 200", "10×"): ratio(memory, first[1]) if size > 200 else "",
                ("Listings a second, one client", ""): f"{one:.0f}",
                ("With 64 clients", "at least 4×"): f"{many:.0f}, {ratio(many, one)}",
                ("Peak memory with 64 clients", ""): f"{peak_megabytes(server):.1f} MB",
            }.items():
                rows.setdefault(row, []).append(cell)
    table(
        "Load",
        ["Sessions", 24, 200, 2000, "Target"],
        [[name, *row, target] for (name, target), row in rows.items()],
    )
