"""Sending, reading, and hearing of a change."""

import itertools
import json
import os
import random
import time

from support.claude import read_entry
from support.processes import stat

from .fleet import MEGABYTE, grow, world_of, write_long_transcript
from .measure import (
    COMPARISON,
    command,
    comparison,
    floor,
    medians,
    ms,
    ratio,
    request,
    since,
    spin,
    table,
    timed,
)


def type_bare(world, text):
    paste = ["set-buffer", text, ";", "paste-buffer", "-p", "-d", "-t", "=cc/api:"]
    command(world, "tmux", *paste, ";", "send-keys", "-t", "=cc/api:", "Enter")()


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

        ours = up_to_the_transcript(lambda text: command(world, "ccs", "send", "api", text)())
        keyed = up_to_the_transcript(lambda text: command(world, "ccs", "send", "api", "--id", text, text)())
        bare = up_to_the_transcript(lambda text: type_bare(world, text))
        times = medians({"bare": bare, "send": ours, "keyed": keyed}, 15)
        base = medians({"floor": floor(world)}, 50)["floor"]
    name = f"What `ccs send` adds to a bare paste and Enter ({ms(times['bare'])})"
    return [
        comparison(name, times["send"] - times["bare"], "the floor", base, "5×"),
        comparison("The same with `--id`", times["keyed"] - times["bare"], "the floor", base, "none"),
    ]


def has_ended(world, pid, began_ms):
    """Tell from the registry alone whether claude has become idle since then."""
    entry = read_entry(world.claude_dir / f"sessions/{pid}.json")
    return entry and entry["status"] == "idle" and entry["statusUpdatedAt"] > began_ms


def steering():
    with world_of(real=True) as world:
        world.new(world.repo("api"), "--", "hello")
        pid, rpc = world.entry("api")["pid"], world.rpc()

        def bare(act):
            began_ms = time.time() * 1000
            act()
            spin(lambda: has_ended(world, pid, began_ms))

        def after(prepare, act):
            def run():
                world.ccs("wait", "api").ok()
                prepare()
                time.sleep(0.2)
                return timed(act)

            return run

        def run_a_tool():
            world.ccs("send", "api", "RUN sleep 600").ok()
            spin(lambda: world.processes("sleep"))

        replies = {
            "bare": lambda: bare(lambda: type_bare(world, "hello")),
            "ccs": command(world, "ccs", "send", "api", "--wait", "hello"),
            "rpc": request(rpc, "send", slug="api", text="hello", wait=True),
        }
        # A plain Escape would be slower, as claude waits to see whether more follows it.
        escape = command(world, "tmux", "send-keys", "-t", "=cc/api:", "-l", "\x1b[27u")
        interruptions = {
            "bare": lambda: bare(escape),
            "ccs": command(world, "ccs", "interrupt", "api"),
            "rpc": request(rpc, "interrupt", slug="api"),
        }
        replied = medians({name: after(lambda: None, act) for name, act in replies.items()}, 11)
        ended = medians({name: after(run_a_tool, act) for name, act in interruptions.items()}, 7)
        base = medians({"floor": floor(world)}, 50)["floor"]
    rows = []
    for way, reply, interrupt in (
        ("ccs", "`ccs send --wait`", "`ccs interrupt`"),
        ("rpc", "`send` with `wait`", "`interrupt`"),
    ):
        name = f"What {reply} adds to a bare paste-to-idle ({ms(replied['bare'])})"
        rows.append(comparison(name, replied[way] - replied["bare"], "the floor", base, "30 ms"))
        name = f"What {interrupt} adds to a bare key ({ms(ended['bare'])})"
        rows.append(comparison(name, ended[way] - ended["bare"], "the floor", base, "3×"))
    return rows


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
    table("Talking", COMPARISON, sending() + steering() + reading())
    header = ["Call", "From disk to report, to the floor", "Target", "Of a core, while quiet", "Target"]
    table("Hearing of a change among 200 sessions", header, hearing())
