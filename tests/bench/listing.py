"""The calls that only look, at several numbers of sessions and through each interface."""

import time

from support.real import real_claude

from . import changing, clients
from .fleet import give_transcripts, grow, world_of
from .measure import command, floor, medians, ms, ratio, request, since, spin, table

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


def calls_on(slug, path):
    """Return (method, parameters, the same as a command line) for each call that can be repeated."""
    return [
        ("ls", {}, ["ls", "--json"]),
        ("agents", {}, ["agents", "--json"]),
        ("resolve", {"target": path}, ["resolve", path]),
        ("trust", {"target": path}, ["trust", path]),
        ("new", {"target": path}, ["new", path]),
        ("attach", {"slug": slug}, None),
        ("wait", {"slugs": [slug]}, ["wait", slug]),
        ("read", {"slug": slug}, ["read", slug]),
        ("reap.plan", {"idleMs": 3_600_000}, ["reap", "--idle", "1h", "--quiet"]),
        ("restore.plan", {}, ["restore"]),
        ("restore.list", {}, ["restore", "--list"]),
        ("gc.plan", {}, ["gc"]),
        ("hub.status", {}, ["hub", "status"]),
        ("hub.up", {}, ["hub", "up"]),
        ("config", {}, ["config"]),
        ("doctor", {}, ["doctor"]),
        ("send", {"slug": slug, "text": "hello"}, ["send", slug, "hello"]),
    ]


def methods():
    cells, overheads = {}, []

    def add(label, ratios):
        shown = [
            f"{ratios[way]:.1f}" if way in ratios else "-"
            for way in ("CLI", "socket", "Python", "TypeScript")
        ]
        cells.setdefault(label, []).append(" / ".join(shown))

    with world_of() as world:
        world.ccs("hub", "up").ok()
        session = world.new(world.repo("api"), "--", "hello")
        calls = calls_on(session["slug"], session["path"])
        for size in SIZES:
            grow(world, size)
            rpc = world.rpc()
            with clients.python(world) as python, clients.typescript(world) as typescript:
                for method, params, words in calls:
                    ways = {
                        "CLI": words
                        and command(world, "ccs", *words, codes=(0, 1) if method == "doctor" else (0,)),
                        "socket": request(rpc, method, **params),
                        "Python": python(method, params),
                        "TypeScript": typescript(method, params),
                    }
                    times = medians(
                        {"floor": floor(world), **{way: run for way, run in ways.items() if run}}, 15
                    )
                    add(f"`{method}`", {way: taken / times["floor"] for way, taken in times.items()})
                for label, row in changing.ratios(
                    world, rpc, {"Python": python, "TypeScript": typescript}
                ).items():
                    add(label, row)
                pairs = {
                    "bare Python": lambda rpc=rpc: rpc.call("ls"),
                    "Python": python("ls", {}),
                    "bare TypeScript": typescript("ls", {}, bare=True),
                    "TypeScript": typescript("ls", {}),
                }
                times = medians(pairs, 200)
                overheads.append(
                    {name: ratio(times[name], times[f"bare {name}"]) for name in ("Python", "TypeScript")}
                )
    title = "Each method, as ratios to the floor: CLI / socket / Python / TypeScript"
    table(title, ["Sessions", *SIZES], [[label, *row] for label, row in cells.items()])
    rows = [[name, *(size[name] for size in overheads), "1.3×"] for name in overheads[0]]
    table("`ls` through a client, as a ratio to the bare socket", ["Sessions", *SIZES, "Target"], rows)
