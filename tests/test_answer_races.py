"""Seeded races between `answer`, a person in the pane, an interrupt and the next request.

CCS_TEST_RACES says how many to run against the real Claude Code.
"""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

from support import until
from support.asking import answer, ask, code, waiting_hooks
from support.talking import start

RACES = int(os.environ.get("CCS_TEST_RACES", "8"))
KEYS = {"yes": "1", "no": "Escape"}


def race(world, repo, seed):
    """Two commands ask one after the other. Return the moves, and what each answer to the first came to."""
    chance = random.Random(seed)
    first, second = repo / f"first-{seed}", repo / f"second-{seed}"
    # Where the two requests look alike, only their order tells them apart.
    are_alike = chance.random() < 0.3
    commands = [f"echo x >>{first}", f"echo x >>{first if are_alike else second}"]
    asks = ask(world, "\n".join(f"RUN {command}" for command in commands))
    assert asks["answerable"]
    moves = [
        chance.choice(["--allow", "--deny"]),
        chance.choice(["yes", "no", "interrupt", "--allow", "--deny"]),
    ]
    moves += chance.choice([[], ["--allow"], ["--deny"]])
    # Claude Code ignores keys while a dialog is new.
    time.sleep(chance.choice([0, 0.6, 0.6]))

    def play(move, delay):
        time.sleep(delay)
        if move in KEYS:
            return world.keys("api", KEYS[move])
        return world.ccs("interrupt", "api") if move == "interrupt" else answer(world, asks, move)

    with ThreadPoolExecutor(len(moves)) as players:
        results = list(players.map(play, moves, [chance.random() ** 3 * 0.3 for _ in moves]))
    answers = [(move, result) for move, result in zip(moves, results, strict=True) if move.startswith("--")]
    counted = [move for move, result in answers if result.code == 0]
    story = f"seed {seed}: {moves}, of which {counted} counted\n{world.screen('api')}"
    assert all(code(result) == "stale-request" for _, result in answers if result.code), story
    assert len(counted) <= 1, story

    denied = []
    while (settled := world.ccs("wait", "api", "--json").json["sessions"][0])["outcome"] == "waiting":
        assert settled["asks"]["id"] != asks["id"] and settled["asks"]["answerable"], story
        denied.append(answer(world, settled["asks"], "--deny").code == 0)
    world.keys("api", "C-u")
    until(lambda: not waiting_hooks(world), "the hooks to end")

    runs = [len(path.read_text().split()) if path.exists() else 0 for path in (first, second)]
    # The person's key may reach either dialog, but an answer only the first.
    assert sum(runs) <= ("--allow" in counted) + ("yes" in moves), story
    assert runs[1] <= ("yes" in moves), story
    if counted == ["--deny"]:
        assert runs[0] <= (are_alike and "yes" in moves), story
    if not {"no", "interrupt"} & set(moves):
        assert counted != ["--allow"] or runs[0] >= 1, story
        assert "yes" in moves or (len(counted), denied) == (1, [True]), story
    return moves[1], *counted


def test_no_answer_lands_on_another_request_and_nothing_runs_unallowed(real):
    repo = real.home / start(real)["path"]
    outcomes = [race(real, repo, seed) for seed in range(RACES)]
    print({outcome: outcomes.count(outcome) for outcome in sorted(set(outcomes))})
