"""The calls that change something, each timed once in the life of a stand-in session."""

import itertools
import statistics

from support import until

from .measure import command, floor, request, timed

NUMBERS = itertools.count()


def life(world):
    """Yield (label, method, parameters, command line) for each step. The caller runs it before the next."""
    name = f"life{next(NUMBERS)}"
    place, label = str(world.home / "work" / name), {"life": name}
    yield (
        "`new`, starting",
        "new",
        {"tmp": True, "labels": label},
        ["new", "--tmp", "--label", f"life={name}"],
    )
    (slug,) = world.ls("--label", f"life={name}")
    world.ccs("send", slug, "--wait", "hello").ok()
    yield "`promote`", "promote", {"slug": slug, "directory": place}, ["promote", slug, place]
    world.write(f"{place}/notes.md")

    def planned(action, *words):
        items = world.ccs(*words, "--json").json["items"]
        return [item for item in items if (item["slug"], item["action"]) == (name, action)]

    # The CLI would reap every session, so this step is timed through the other three alone.
    yield (
        "`reap.apply`",
        "reap.apply",
        {"items": until(lambda: planned("reap", "reap", "--idle", "1ms"))},
        None,
    )
    yield "`kill`", "kill", {"slug": name}, ["kill", name]
    items = world.ccs("restore", place, "--json").json["ready"]
    yield "`restore.apply`", "restore.apply", {"items": items}, ["restore", place, "--yes"]
    world.exit(name)
    items = until(lambda: planned("remove", "gc"))
    yield "`gc.apply`", "gc.apply", {"items": items}, ["gc", "--yes"]
    world.outside_claude(place, "--resume", items[0]["sessionId"])
    yield "`adopt`", "adopt", {"target": place}, ["adopt", place]
    world.ccs("kill", name).ok()
    yield "`hub.down`", "hub.down", {}, ["hub", "down"]
    yield "`hub.restart`", "hub.restart", {}, ["hub", "restart"]


def ratios(world, rpc, clients):
    """Return {label: {interface: ratio to the floor}}."""
    ways = {"CLI": None, "socket": lambda method, params: request(rpc, method, **params), **clients}
    taken = {}
    for _, (way, prepare) in itertools.product(range(3), ways.items()):
        for label, method, params, words in life(world):
            base = statistics.median(timed(floor(world)) for _ in range(5))
            if prepare or words:
                run = prepare(method, params) if prepare else command(world, "ccs", *words)
                taken.setdefault(label, {}).setdefault(way, []).append(timed(run) / base)
    return {label: {way: statistics.median(all) for way, all in row.items()} for label, row in taken.items()}
