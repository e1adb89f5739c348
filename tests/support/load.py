"""Calls that race the server's idle exit."""

import random
import threading
import time

from .basics import PATIENCE, parallel


def assert_no_call_is_lost_or_repeated(world, calls=5000, clients=4):
    """Run `ccs ls` many times against a server whose idle limit the caller has set to 1 ms."""
    log = world.root / "calls"
    # Each listing runs tmux once, as its caller, so this script sees every call that the server ran.
    tmux = world.script("counting-tmux", f'echo "$CCS_TEST_CALL $PPID" >>{log}')
    together = threading.Barrier(clients)

    def client(number):
        jitter = random.Random(number)
        failures = []
        for call in range(number, calls, clients):
            # Without a common pause the server is never idle. The jitter lands calls around its exit.
            if call // clients % 2 == 0:
                together.wait(PATIENCE)
                time.sleep(jitter.uniform(0, 0.008))
            result = world.ccs("ls", "--json", env={"CCS_TMUX_BIN": tmux, "CCS_TEST_CALL": call})
            if (result.code, result.out) != (0, "[]\n"):
                failures.append(result)
        return failures

    assert parallel(client, range(clients)) == [[]] * clients
    lines = [line.split() for line in log.read_text().splitlines()]
    assert sorted(int(call) for call, _ in lines) == list(range(calls))
    assert len({server for _, server in lines}) > 10, "the server hardly ever exited, so nothing raced"
