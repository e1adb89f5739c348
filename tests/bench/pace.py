"""`ls`, back to back and at one call a second. The first meets warm caches, and the second an idle machine."""

import statistics
import time

from .fleet import give_transcripts, grow, world_of
from .listing import cold
from .measure import command, floor, ms, ratio, request, table, timed

SIZES = (24, 200)
FLOOR, COLD = "The floor", "`ccs ls --json`, server not running"
TARGETS = {
    FLOOR: "",
    "`ls` on an open connection": "0.6×, 1.0×",
    "`ccs ls --json`, server up": "1.1×, 1.3×",
    "`ccs ls -l`, with 50 MB transcripts": "1.5×, 2×",
    COLD: "2.3×, 2.3×",
}


def back_to_back(calls):
    """Each call runs twenty times with no pause, five times over. The first five of each twenty warm up."""
    times = {name: [] for name in calls}
    for _ in range(5):
        for name, call in calls.items():
            times[name] += [timed(call) for _ in range(20)][5:]
    return times


def once_a_second(calls):
    """In each second, the server that is up gets one call. The two that do without it have their own thirds."""
    times = {name: [] for name in calls}
    for served in [name for name in calls if name not in (FLOOR, COLD)] * 7:
        for name in (served, FLOOR, COLD):
            times[name].append(taken := timed(calls[name]))
            time.sleep(max(0, 1 / 3 - taken / 1000))
    return times


def run():
    columns = {}
    with world_of() as world:
        for size in SIZES:
            grow(world, size)
            give_transcripts(world)
            ways = [
                floor(world),
                request(world.rpc(), "ls"),
                command(world, "ccs", "ls", "--json"),
                command(world, "ccs", "ls", "-l"),
                cold(world, "ccs", "ls", "--json"),
            ]
            calls = dict(zip(TARGETS, ways, strict=True))
            for pace, measure in {"back to back": back_to_back, "once a second": once_a_second}.items():
                ways[1](), ways[1]()
                times = {name: statistics.median(taken) for name, taken in measure(calls).items()}
                base = times.pop(FLOOR)
                columns[f"{size}, {pace}"] = [ms(base), *(ratio(taken, base) for taken in times.values())]
    rows = zip(TARGETS, *columns.values(), TARGETS.values(), strict=True)
    table("`ls`, as ratios to the floor", ["Sessions", *columns, "Targets at 24 and 200"], rows)
