"""`history` and `usage` on a gigabyte in 400 conversations, beside ccusage and csift."""

import os
import random
import re

from support import new_id
from support.peers import CSIFT, PEERS, ccusage_total, tokens
from support.processes import read

from . import clients
from .corpus import Corpus
from .fleet import MEGABYTE, world_of
from .load import peak_megabytes
from .measure import command, medians, ms, ratio, request, table

RARE = "Zeppelin42"


def fill(world):
    """Write the conversations, and return a session that has one of middling size, and a common word."""
    corpus = Corpus(chance := random.Random(os.getpid()))
    shares = sorted(chance.lognormvariate(0, 1) for _ in range(400))
    session = world.new(world.repo("api"))
    for number in chance.sample(range(400), 400):
        place, session_id = world.home / f"work/project{number % 40}", new_id()
        if number == 200:
            place, session_id = session["path"], session["sessionId"]
        size = 1000 * MEGABYTE * shares[number] / sum(shares)
        corpus.write(world.transcript_path(place, session_id), place, size, f"{RARE} " * (number % 150 == 7))
    os.sync()
    return session, corpus.words[20]


def peak_of(world, *args):
    """Return the most memory that a command held, in MB."""
    process = world.spawn(*args, stdout=open(os.devnull, "w"))  # noqa: SIM115
    return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def run():
    with world_of() as world:
        session, common = fill(world)
        assert tokens(world.ccs("usage", "--all", "--json").ok().json["total"]) == ccusage_total(world)
        assert len(world.ccs("history", RARE.lower(), "--json").ok().json) == 3
        # The program itself, without the Node.js script that starts it.
        (ccusage,) = PEERS.glob("node_modules/@ccusage/*/bin/ccusage")
        counting = [ccusage, "claude", "session", "--offline", "--json"]
        searching = [CSIFT, "search", "--ignore-case", "-t", "user", "-t", "agent.message"]
        cases = [
            ("`usage --all`", ["usage", "--all"], {"all": True}, counting, "5×"),
            (
                "`usage` of one session",
                ["usage", "api"],
                {"names": ["api"]},
                [*counting, "--id", session["sessionId"]],
                "50×",
            ),
            ("`history`, a rare word", ["history", RARE], {"words": [RARE]}, [*searching, RARE], "4×"),
            (
                "`history`, a common word",
                ["history", common],
                {"words": [common]},
                [*searching, "--max-count=-20", common],
                "",
            ),
        ]
        rows, ways = [], []
        cat = command(world, "cat", *world.claude_dir.glob("projects/*/*.jsonl"))
        for name, words, params, peer, target in cases:
            world.kill_server()
            rpc, method = world.rpc(), words[0]
            (server,) = world.processes("ccsd")
            ours = command(world, "ccs", *words)
            times = medians({"ccs": ours, "peer": command(world, *peer), "cat": cat}, 3)
            memory = [
                peak_megabytes(server),
                int(re.search(rb"VmRSS:\s*(\d+)", read(server, "status"))[1]) / 1024,
            ]
            memory.append(peak_of(world, *peer))
            rows.append(
                [
                    name,
                    ms(times["ccs"]),
                    ratio(times["ccs"], times["cat"]),
                    "{:.0f} MB, then {:.0f}".format(*memory),
                ]
                + [
                    f"{peer[0].name}: {ms(times['peer'])}, {memory[2]:.0f} MB",
                    ratio(times["peer"], times["ccs"]),
                    target,
                ]
            )
            with clients.python(world) as python, clients.typescript(world) as typescript:
                others = [request(rpc, method, **params), python(method, params), typescript(method, params)]
                times = medians(dict(enumerate([ours, *others])), 3)
            ways.append([name, *(ratio(times[way], times[0]) for way in (1, 2, 3))])
    header = ["Call", "Time", "To `cat` of all", "`ccsd`'s memory", "Peer", "Faster by", "Target"]
    table("The past: 1 GB in 400 conversations", header, rows)
    table(
        "The same through each interface, as ratios to the CLI",
        ["Call", "socket", "Python", "TypeScript"],
        ways,
    )
