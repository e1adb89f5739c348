"""The verbs that read the launch record, in a home of the usual size and in one of ten times that."""

import os
import random
import time

from support import new_id
from support.claude import compact

from .fleet import world_of
from .measure import command, medians, ms, ratio, table, timed


def age(world, records):
    """Write so many records, a third without a transcript, and four transcripts for each record."""
    chance, lines, now = random.Random(os.getpid()), [], time.time()
    crowded = world.directory("crowded")
    for number in range(records):
        (place := world.home / f"old/project{number // 5}").mkdir(parents=True, exist_ok=True)
        at = now - chance.uniform(0, 29 * 86400)
        session_id = world.write_transcript(place, "a request", at=at) if number % 3 else new_id()
        lines.append(f"{session_id}\t{place}\t{compact({'fate': 'exited', 'used': True})}\n")
        for _ in range(3 if number % 3 else 4):
            world.write_transcript(crowded, "a request", at=at)
    os.sync()
    return "".join(lines)


def times_with(records):
    with world_of() as world:
        lines = age(world, records)
        world.new(world.directory("keeper"))
        keeper = (world.config_dir / "launched").read_text()

        def aged(*args, then=None):
            def run():
                # A change drops the records whose transcripts have expired.
                world.write(world.config_dir / "launched", lines + keeper)
                # A server remembers what files said, and has room for all of the small home's alone.
                world.kill_server()
                world.ccs("config").ok()
                taken = timed(command(world, "ccs", *args))
                if then:
                    world.ccs(*then).ok()
                return taken

            return run

        calls = {
            "`ls -l`": aged("ls", "-l"),
            "`new`": aged("new", world.directory("fresh"), then=["kill", "fresh"]),
            "`restore`": aged("restore"),
            "`restore --last`": aged("restore", "--last"),
            "`restore --list`, where most transcripts are": aged(
                "restore", world.home / "work/crowded", "--list"
            ),
            "`gc`": aged("gc"),
            "`reap`": aged("reap"),
        }
        return medians(calls, 5)


def run():
    usual, large = times_with(500), times_with(5000)
    header = ["Call", "500 records, 2,000 transcripts", "5,000 and 20,000", "Ratio", "Target"]
    rows = [
        [name, ms(usual[name]), ms(large[name]), ratio(large[name], usual[name]), "10×"] for name in usual
    ]
    table("In a home that has aged", header, rows)
