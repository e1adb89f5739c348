"""Timing things side by side, and printing the ratios."""

import os
import random
import shutil
import statistics
import time

FLOOR_FORMAT = (
    "#{session_name}\t#{pane_id}\t#{pane_pid}\t#{pane_start_command}\t#{session_attached}\t#{@ccs_labels}"
)


def command(world, *args, env=None, codes=(0,)):
    """Return a function that runs a program to its end, with as little of Python's own time as can be."""
    args, env = [str(arg) for arg in args], world.environment(env)
    program = shutil.which(args[0], path=env["PATH"])
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]

    def run():
        _, status = os.waitpid(os.posix_spawn(program, args, env, file_actions=quiet), 0)
        assert os.waitstatus_to_exitcode(status) in codes, world.run(*args, env=env)

    return run


def floor(world):
    return command(world, "tmux", "list-panes", "-a", "-F", FLOOR_FORMAT)


def request(rpc, method, **params):
    """Return a function that makes one call on an open connection and reads the answer, unparsed."""

    def run():
        rpc.start(method, **params)
        assert b'"result"' in rpc.reader.readline()[:60], f"{method} failed"

    return run


def timed(function):
    """Return how long a function took, in ms. One that must prepare or tidy up returns its own time."""
    began = time.perf_counter()
    own = function()
    return own if isinstance(own, float) else since(began)


def since(began):
    return (time.perf_counter() - began) * 1000


def medians(functions, rounds):
    """Time each function once in every round, so that all meet the same machine. The first round warms up.

    The order changes from round to round, since a call is slower after one that has emptied the caches.
    """
    times, chance = {name: [] for name in functions}, random.Random(0)
    for _ in range(rounds + 1):
        for name, function in chance.sample(list(functions.items()), len(functions)):
            # tmux tidies up after a client has left, which must not be charged to whatever comes next.
            time.sleep(0.002)
            times[name].append(timed(function))
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def spin(condition):
    """Wait for a condition, looking every half millisecond."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out on {condition}"
        time.sleep(0.0005)
    return value


def ratio(value, base):
    return f"{value / base:.2f}×" if value < 10 * base else f"{value / base:.0f}×"


def ms(value):
    return f"{value:.1f} ms" if value < 100 else f"{value:.0f} ms"


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def comparison(name, ours, base_name, base, target):
    return [name, ms(ours), base_name, ms(base), ratio(ours, base), target]


COMPARISON = ["Call", "Time", "Compared with", "Its time", "Ratio", "Target"]
