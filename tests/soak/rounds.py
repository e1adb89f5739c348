"""The run itself: rounds of calls and faults, each followed by the checks."""

import itertools
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random

from support import parallel

from .checks import Checker
from .effects import EFFECT
from .faults import STRIKES, Saboteur
from .ledger import Ledger, Round
from .machine import Machine
from .user import User
from .verbs import Caller

CLIENTS = 8
MIN_ROUNDS = 4
ROUND_OPERATIONS = 500


def faults_of(number, random):
    """Every run has every fault. Rounds without a crash are held to more."""
    if number % MIN_ROUNDS == 0:
        return {"rename", "split", "tear_registry", "fill_disk", "drop_connection"}
    if number == 1:
        return set(STRIKES)
    return {fault for fault in STRIKES if random.random() < (0.3 if fault == "kill_tmux" else 0.6)}


def populate(machine):
    """Start a session in half of the places that have none, as far as `new` can."""
    taken = {row["path"] for row in machine.ls().values()}
    for target in machine.real:
        if str(target) not in taken:
            machine.ccs("new", target)
    targets = [target for target, place in machine.targets.items() if place not in taken][::2]
    for start in range(0, len(targets), CLIENTS):
        parallel(lambda target: machine.ccs("new", target), targets[start : start + CLIENTS])


def play(machine, ledger, seed, operations):
    callers = [Caller(machine, ledger, Random(f"{seed}/{n}"), n) for n in range(CLIENTS)]
    is_over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        sabotage = pool.submit(Saboteur(machine, ledger, Random(f"{seed}/faults")).run, operations, is_over)
        try:
            parallel(lambda caller: caller.run(operations), callers)
        finally:
            is_over.set()
        sabotage.result()


def soak(seed, operations, minutes, keep_going):
    """Return whether so many calls took effect and every invariant held."""
    size = min(ROUND_OPERATIONS, -(-operations // MIN_ROUNDS))
    began, ledger, random = time.monotonic(), Ledger(), Random(seed)
    with Machine() as machine:
        user, checker = User(machine, ledger, random), Checker(machine, ledger)
        user.open_foreign_sessions()
        user.start_foreign_claudes()
        for number in itertools.count():
            is_done = ledger.operations() >= operations and number >= MIN_ROUNDS
            if is_done or time.monotonic() - began > minutes * 60:
                break
            ledger.round, known = Round(faults_of(number, Random(f"{seed}/{number}"))), len(ledger.violations)
            user.finish_work()
            user.clear_out(checker.transcripts)
            user.start_claudes_to_adopt()
            populate(machine)
            machine.rows = machine.ls()
            sessions = len(machine.rows)
            play(machine, ledger, f"{seed}/{number}", size)
            checker.run()
            state = f"{time.monotonic() - began:.0f} s, {ledger.operations()} operations, {sessions} sessions"
            stored = machine.run("du", "-skc", machine.state_dir, machine.config_dir).out.split()[-2]
            print(
                f"round {number + 1}, {state}, {stored} kB stored: {', '.join(sorted(ledger.round.faults))}"
            )
            print("".join(f"  BROKEN {line}\n" for line in ledger.violations[known:]), end="", flush=True)
            if ledger.violations and not keep_going:
                break
    report(ledger, seed)
    return ledger.operations() >= operations and not ledger.violations


def report(ledger, seed):
    for (method, message), count in sorted(ledger.errors.items()):
        print(f"{count:6} {method}: {message}")
    methods, outcomes = defaultdict(Counter), Counter({EFFECT: 0})
    for (method, outcome), count in ledger.outcomes.items():
        methods[method][outcome] = count
        outcomes[outcome] += count
    for name, counts in [*sorted(methods.items()), ("faults", ledger.faults), ("totals", ledger.totals)]:
        print(f"{name}: {listed(counts)}")
    print(
        f"seed {seed}: of {outcomes.total()} calls, {listed(outcomes)}; {len(ledger.violations)} violations"
    )


def listed(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())
