"""The other calls that list, at several numbers of sessions."""

import time

from support.real import real_claude

from . import clients
from .fleet import give_transcripts, grow, world_of
from .measure import command, floor, medians, ms, ratio, since, spin, table

SIZES = (1, 24, 200)
OFFLINE = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1, "DISABLE_AUTOUPDATER": 1, "DISABLE_TELEMETRY": 1}


def cold(world, *args):
    """Return a function that times a command which has to start the server."""
    socket = world.root / "run/cold.sock"
    run = command(world, *args, env={"CCS_SOCKET": socket, "CCS_SERVER_IDLE_MS": 1})

    def measure():
        began = time.perf_counter()
        run()
        taken = since(began)
        spin(lambda: not socket.exists())
        time.sleep(0.003)
        return taken

    return measure


def listings():
    columns = []
    with world_of() as world:
        world.ccs("hub", "up").ok()
        for size in SIZES:
            grow(world, size)
            give_transcripts(world)
            calls = {
                ("The floor", ""): floor(world),
                ("`ccs ls -l`, server not running", ""): cold(world, "ccs", "ls", "-l"),
                ("`ccs hub up --quiet`", "2×"): command(world, "ccs", "hub", "up", "--quiet"),
                ("`ccs hub status`", "2×"): command(world, "ccs", "hub", "status"),
                ("Completing a slug", "3.5×"): clients.completion(world),
            }
            times = medians(calls, 100)
            base = times.pop(("The floor", ""))
            # It only reads the registry, which the stand-ins have filled.
            peer = medians(
                {
                    "floor": floor(world),
                    "peer": command(world, real_claude(), "agents", "--json", env=OFFLINE),
                },
                7,
            )
            column = {
                ("The floor", ""): ms(base),
                **{call: ratio(taken, base) for call, taken in times.items()},
            }
            columns.append(
                {**column, ("Peer: `claude agents --json`", ""): ratio(peer["peer"], peer["floor"])}
            )
    rows = [[name, *(column[name, target] for column in columns), target] for name, target in columns[0]]
    table("Other calls that list, as ratios to the floor", ["Sessions", *SIZES, "Target"], rows)
