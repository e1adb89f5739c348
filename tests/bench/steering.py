"""Answering a request, and following a conversation."""

import itertools
import json
import os
import shlex
import time

from support.asking import ask, asked
from support.claude import compact

from .fleet import world_of
from .measure import COMPARISON, command, comparison, floor, medians, ms, since, spin, table

ALLOW = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}


def answering():
    """Time each from the decision to the start of the command that was allowed."""
    with world_of(real=True) as world:
        pipe, numbers = world.root / "decision", itertools.count()
        os.mkfifo(pipe)
        hook = {"type": "command", "command": f"exec cat {shlex.quote(str(pipe))}"}
        settings = json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}})
        world.new(world.repo("bare", {".claude/settings.json": settings}))
        world.new(world.repo("ours"))

        def up_to_the_command(slug, decider):
            def run():
                made = world.root / f"made-{next(numbers)}"
                ask(world, f"RUN touch {made}", slug)
                time.sleep(0.3)
                decide = decider(asked(world, slug)["id"])
                began = time.perf_counter()
                decide()
                spin(made.exists)
                taken = since(began)
                world.ccs("wait", slug).ok()
                return taken

            return run

        def start(*args):
            return lambda: world.spawn(*args)

        bare = up_to_the_command("bare", lambda _: lambda: pipe.write_text(json.dumps(ALLOW)))
        ours = up_to_the_command("ours", lambda id: start("ccs", "answer", "ours", "--id", id, "--allow"))
        times = medians({"bare": bare, "answer": ours}, 21)
        base = medians({"floor": floor(world)}, 50)["floor"]
    name = f"What `ccs answer` adds to a bare hook's decision ({ms(times['bare'])})"
    return [comparison(name, times["answer"] - times["bare"], "the floor", base, "3×")]


def following():
    with world_of() as world:
        session = world.new(world.repo("api"), "--", "hello")
        command(world, "ccs", "wait", "api")()
        line = compact(
            {"type": "assistant", "message": {"content": [{"type": "text", "text": "word " * 200}]}}
        )

        def hearing(receive):
            time.sleep(0.02)
            with open(session["transcript"], "a") as transcript:
                transcript.write(line + "\n")
            began = time.perf_counter()
            receive()
            return since(began)

        rpc = world.rpc()
        rpc.call("follow", slug="api", turns=0)
        rpc.notification()
        direct = medians({"floor": floor(world), "heard": lambda: hearing(rpc.reader.readline)}, 100)
        rpc.close()
        lines = world.spawn("ccs", "read", "api", "--follow", "--turns", "0", "--json").stdout
        lines.readline()
        printed = medians({"floor": floor(world), "heard": lambda: hearing(lines.readline)}, 100)
    return [
        comparison(f"From disk to {name}", times["heard"], "the floor", times["floor"], "1×")
        for name, times in (("`follow`'s event", direct), ("`ccs read --follow`'s line", printed))
    ]


def run():
    table("Steering", COMPARISON, answering() + following())
