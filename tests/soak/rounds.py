"""The run itself: rounds of calls and faults, each followed by the checks."""

import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random

from support import parallel

from .checks import Checker
from .faults import STRIKES, Saboteur
from .ledger import Ledger, Round
from .machine import SESSIONS, Machine
from .user import User
from .verbs import Caller

CLIENTS = 8
MIN_ROUNDS = 4
# Not counting the cheap ones.
ROUND_CALLS = 400


def faults_of(number, random):
    """Every run has every fault. Rounds without a crash are held to more."""
    if number % MIN_ROUNDS == 0:
        return {"rename", "split", "tear_registry", "fill_disk", "drop_connection"}
    if number == 1:
        return set(STRIKES)
    return {fault for fault in STRIKES if random.random() < (0.3 if fault == "kill_tmux" else 0.6)}


def populate(machine):
    """Bring the sessions back up to their number, as far as `new` can."""
    taken = {row["path"] for row in machine.ls().values()}
    for target in machine.real:
        if str(target) not in taken:
            machine.ccs("new", target)
    targets = [target for target in machine.targets if target not in taken]
    for start in range(0, len(targets), CLIENTS):
        parallel(lambda target: machine.ccs("new", target), targets[start : start + CLIENTS])
    for _ in range(SESSIONS - len(machine.ls())):
        machine.ccs("new", "--tmp")


def play(machine, ledger, seed, calls, cheap):
    callers = [Caller(machine, ledger, Random(f"{seed}/{n}")) for n in range(CLIENTS)]
    is_over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        sabotage = pool.submit(Saboteur(machine, ledger, Random(f"{seed}/faults")).run, calls, is_over)
        try:
            parallel(lambda caller: caller.run(-(-calls // CLIENTS), cheap), callers)
        finally:
            is_over.set()
        sabotage.result()


def soak(seed, operations, cheap, minutes, keep_going):
    """Return whether all the calls were made and every invariant held."""
    rounds = max(MIN_ROUNDS, operations * (100 - cheap) // 100 // ROUND_CALLS)
    began, ledger, random = time.monotonic(), Ledger(), Random(seed)
    with Machine() as machine:
        user, checker = User(machine, ledger, random), Checker(machine, ledger)
        user.open_foreign_sessions()
        user.start_foreign_claudes()
        for number in range(rounds):
            if time.monotonic() - began > minutes * 60:
                ledger.violation("the run ends in time", f"{rounds - number} rounds were left")
                break
            ledger.round, known = Round(faults_of(number, Random(f"{seed}/{number}"))), len(ledger.violations)
            user.finish_work()
            user.clear_out(checker.transcripts)
            user.start_claudes_to_adopt()
            populate(machine)
            machine.rows = list(machine.ls().values())
            sessions = len(machine.rows)
            play(machine, ledger, f"{seed}/{number}", -(-operations // rounds), cheap)
            checker.run()
            faults = ", ".join(sorted(ledger.round.faults))
            print(
                f"round {number + 1}/{rounds}, {time.monotonic() - began:.0f} s, {sessions} sessions: {faults}"
            )
            print("".join(f"  BROKEN {line}\n" for line in ledger.violations[known:]), end="", flush=True)
            if ledger.violations and not keep_going:
                break
    report(ledger, seed)
    return not ledger.violations


def report(ledger, seed):
    for (method, message), count in sorted(ledger.errors.items()):
        print(f"{count:6} {method}: {message}")
    methods = defaultdict(list)
    for (method, outcome), count in ledger.outcomes.most_common():
        methods[method].append(f"{count} {outcome}")
    for method, outcomes in sorted(methods.items()):
        print(f"{method}: {', '.join(outcomes)}")
    for counts in (ledger.faults, ledger.totals):
        print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print(f"seed {seed}: {ledger.outcomes.total()} operations, {len(ledger.violations)} violations")
