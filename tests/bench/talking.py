"""Sending, reading, and hearing of a change."""

import itertools
import json
import os
import random
import time

from support.processes import stat

from .fleet import MEGABYTE, grow, world_of, write_long_transcript
from .measure import COMPARISON, command, comparison, floor, medians, ms, ratio, since, spin, table


def sending():
    with world_of(real=True) as world:
        session = world.new(world.repo("api"), "--", "hello")
        numbers = itertools.count()

        def up_to_the_transcript(send):
            def run():
                world.ccs("wait", "api").ok()
                time.sleep(0.4)
                text = f"message number {next(numbers)}."
                with open(session["transcript"], "rb") as transcript:
                    transcript.seek(0, os.SEEK_END)
                    began, written = time.perf_counter(), bytearray()
                    send(text)
                    spin(
                        lambda: written.extend(transcript.read()) or f'"content":"{text}"'.encode() in written
                    )
                    return since(began)

            return run

        def bare(text):
            paste = ["set-buffer", text, ";", "paste-buffer", "-p", "-d", "-t", "=cc/api:"]
            command(world, "tmux", *paste, ";", "send-keys", "-t", "=cc/api:", "Enter")()

        ours = up_to_the_transcript(lambda text: command(world, "ccs", "send", "api", text)())
        times = medians({"bare": up_to_the_transcript(bare), "send": ours}, 21)
        base = medians({"floor": floor(world)}, 50)["floor"]
    name = f"What `ccs send` adds to a bare paste and Enter ({ms(times['bare'])})"
    return [comparison(name, times["send"] - times["bare"], "the floor", base, "5×")]


def reading():
    with world_of() as world:
        for slug, size in (("small", 1), ("large", 500 * MEGABYTE)):
            session = world.new(world.repo(slug))
            path = world.transcript_path(session["path"], session["sessionId"])
            write_long_transcript(path, session["path"], size, random.Random(1))
            world.write_transcript(session["path"], "the last request", session_id=session["sessionId"])
        os.sync()
        times = medians({slug: command(world, "ccs", "read", slug) for slug in ("small", "large")}, 100)
    return [
        comparison("`ccs read` on 500 MB", times["large"], "the same on one turn", times["small"], "the same")
    ]


def core_share(pid, seconds=10):
    """Return the part of a core that a process and the children it has waited for use."""

    def ticks():
        return sum(map(int, stat(pid)[11:15]))

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def hearing():
    with world_of() as world:
        grow(world, 200)
        slugs = list(world.ls())
        entry = world.entry(slugs[0])
        path = world.claude_dir / f"sessions/{entry['pid']}.json"
        rpc = world.rpc()
        (server,) = world.processes("ccsd")

        def report(status, receive):
            time.sleep(0.05)
            with path.open("r+") as file:
                file.write(json.dumps({**entry, "status": status}).ljust(1024))
            began = time.perf_counter()
            receive()
            return since(began)

        def wait():
            report("busy", lambda: None)
            call = rpc.start("wait", slugs=slugs[:1])
            return report("waiting", lambda: rpc.finish(call))

        waited = medians({"floor": floor(world), "heard": wait}, 21)

        rpc.call("watch")
        rpc.notification()
        statuses = itertools.cycle(["busy", "idle"])
        watched = medians(
            {"floor": floor(world), "heard": lambda: report(next(statuses), rpc.notification)}, 21
        )
        watch_share = core_share(server)
        rpc.close()

        for slug in slugs:
            world.edit_entry(slug, status="busy")
        world.rpc().start("wait", slugs=slugs)
        time.sleep(1)
        wait_share = core_share(server)
    return [
        [f"`{name}`", ratio(times["heard"], times["floor"]), "3×", f"{share:.2%}", "1%"]
        for name, times, share in (("wait", waited, wait_share), ("watch", watched, watch_share))
    ]


def run():
    table("Talking", COMPARISON, sending() + reading())
    header = ["Call", "From disk to report, to the floor", "Target", "Of a core, while quiet", "Target"]
    table("Hearing of a change among 200 sessions", header, hearing())
