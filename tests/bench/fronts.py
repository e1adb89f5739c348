"""The front ends: `top`, `status`, the MCP server, and a list of several machines."""

import contextlib
import os
import select
import shlex
import time
from fcntl import ioctl
from struct import pack
from termios import TIOCSWINSZ

from support import BIN_DIR, World
from support.ssh import Host

from . import clients
from .fleet import give_transcripts, grow, world_of
from .measure import COMPARISON, command, comparison, floor, medians, ms, request, since, table

SIZES = (24, 200)


def first_frame(world):
    """Return a function that times `ccs top` from its start until it has drawn rows and its last line."""

    def measure():
        master, slave = os.openpty()
        ioctl(master, TIOCSWINSZ, pack("HHHH", 40, 120, 0, 0))
        streams = [(os.POSIX_SPAWN_DUP2, slave, fd) for fd in range(3)]
        began, drawn = time.perf_counter(), b""
        pid = os.posix_spawn(BIN_DIR / "ccs", ["ccs", "top"], world.env, file_actions=streams, setsid=True)
        while b"Filter:" not in drawn:
            assert select.select([master], [], [], 60)[0], drawn
            drawn += os.read(master, 1 << 16)
        taken = since(began)
        assert b"SLUG" in drawn
        os.write(master, b"\x03")
        os.waitpid(pid, 0)
        os.close(master)
        os.close(slave)
        return taken

    return measure


def local():
    rows, added = [], []
    with world_of() as world:
        slug, tool = world.new(world.repo("api"), "--", "hello")["slug"], clients.mcp(world)
        for size in SIZES:
            grow(world, size)
            give_transcripts(world)
            status = command(world, "ccs", "status", env={"CCS_SOCKET": world.root / "run/none.sock"})
            times = medians({"floor": floor(world), "top": first_frame(world), "status": status}, 30)
            for name, label, target in (("top", "first frame", "3× at 200"), ("status", "no server", "2.3×")):
                call = f"`ccs {name}`, {label}, {size} sessions"
                rows.append(comparison(call, times[name], "the floor", times["floor"], target))
            rpc = world.rpc()
            for name, params in (("ls", {}), ("read", {"slug": slug})):
                times = medians({"tool": tool(name, params), "method": request(rpc, name, **params)}, 50)
                more = times["tool"] - times["method"]
                added.append([f"`{name}`", size, ms(times["method"]), f"{more:.2f} ms", "1 ms"])
    table("`top` and `status`", COMPARISON, rows)
    table("What MCP adds to a method", ["Tool", "Sessions", "The method", "Added", "Target"], added)


def several_hosts():
    """Each login takes another time to answer, as on a real network."""
    with world_of() as world, contextlib.ExitStack() as stack:
        ssh = world.script("own-ssh", f'exec ssh -F {shlex.quote(str(world.home / "ssh_config"))} "$@"')
        world.configure(CCS_SSH_BIN=ssh, CCS_HOSTS="near,middle,far")
        for name, delay in (("near", 0.02), ("middle", 0.06), ("far", 0.1)):
            there = stack.enter_context(World())
            grow(there, 8)
            there.script("ccs", f'sleep {delay}; exec {BIN_DIR}/ccs "$@"')
            Host(there, world, name)
        times = medians(
            {
                "all": command(world, "ccs", "ls", "--json", "--all-hosts"),
                "far": command(world, "ccs", "ls", "--json", "--host", "far"),
            },
            20,
        )
    row = comparison(
        "`ccs ls --all-hosts`, three hosts", times["all"], "the slowest alone", times["far"], "1×"
    )
    table("Several machines", COMPARISON, [row])
