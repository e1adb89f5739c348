"""The TypeScript and Python clients, and `ccs rpc`, which they talk through."""

import json
import os
import subprocess
import sys

import pytest

from support import BIN_DIR, alive, children, need, processes, until
from support.clients import PYTHON, PYTHON_ENV, Driver, Pause, build_typescript, every_client, node, python

both_routes = pytest.mark.parametrize("route", ["command", "socket"])
FOREVER = 3_600_000


def connect(world, language, route="command", **options):
    if route == "socket":
        world.ccs("ls", env={"CCS_SERVER_IDLE_MS": FOREVER}).ok()
        options["socket"] = world.socket
    return Driver(world, language, **options)


def busy_session(world, name="api"):
    """Start a session whose turn lasts until the file that this returns exists."""
    gate = world.root / f"{name}-done"
    world.new(world.repo(name), "--", f"HOLD {gate}")
    world.wait_status(name, "busy")
    return gate


def server_is_gone(world):
    until(lambda: not world.processes("ccsd"), "the server to exit")


@every_client
@both_routes
def test_calls_run_as_the_caller_would_have_run_them(world, language, route):
    path = world.directory("api")
    client = connect(world, language, route, cwd=path.parent, env=world.environment({"CCS_PREFIX": "mine/"}))
    labels = {"note": '日本語 "quoted" \u2028 \\n', "long": "é" * 3000}
    made = client.call("new", target="./api", labels=labels, keepAwake=True)
    assert (made["path"], made["tmux"]) == (str(path), "mine/api")
    listing = client.call("ls", labels=labels)["sessions"]
    assert listing == list(world.ls(env={"CCS_PREFIX": "mine/"}).values())
    assert listing[0]["labels"] == labels
    assert [item["slug"] for item in client.call("reap.plan", idleMs=FOREVER)["items"]] == ["api"]


@every_client
def test_a_refusal_is_a_typed_error_and_the_connection_goes_on(world, language):
    client = connect(world, language, lingerMs=FOREVER)
    error = client.failure(client.start("kill", slug="nothing"))
    assert (error.code, error.data["exit"], error.data["isConnectionError"]) == ("not-found", 1, False)
    assert "nothing" in error.message and error.data["hint"] in error.message
    relay = children(client.process.pid)

    error = client.failure(client.start("new", tmp=True, prompt="x" * 2**20))
    assert error.code == "usage" and "1048576 bytes" in error.message
    assert client.call("ls") == {"sessions": []}
    assert children(client.process.pid) == relay and len(relay) == 1


@every_client
def test_an_error_carries_the_screen_and_a_result_its_warnings(world, language):
    client = connect(world, language)
    world.standin(world.repo("broken"), exit_at_start="no such model")
    error = client.failure(client.start("new", target="broken"))
    assert error.code == "not-registered" and "no such model" in error.data["screen"]
    world.configure(CCS_NONSENSE=1)
    assert "CCS_NONSENSE" in client.call("config")["warnings"][0]


@every_client
@both_routes
def test_a_slow_call_holds_up_no_other(world, language, route):
    gate = busy_session(world)
    client = connect(world, language, route, lingerMs=0)
    waiting = client.start("wait", slugs=["api"])
    paths = [world.directory(f"d{number}") for number in range(8)]
    calls = [client.start("resolve", target=str(path)) for path in paths]
    assert [client.finish(call)["path"] for call in calls] == [str(path) for path in paths]
    gate.touch()
    assert client.finish(waiting)["sessions"][0]["outcome"] == "done"


@every_client
@both_routes
def test_a_server_that_dies_mid_call_is_a_typed_error_and_nothing_is_resent(world, language, route):
    pause = Pause(world)
    world.repo("api")
    client = connect(world, language, route, env=world.environment({"CCS_FAILPOINT": pause.setting}))
    call = client.start("new", target="api", prompt="only once")
    pause.reached()
    world.kill_server()
    # A second `new` would now go through at once.
    pause.release()
    error = client.failure(call)
    assert (error.code, error.data["isConnectionError"]) == ("server", True)
    assert "may have taken effect" in error.message

    if route == "socket":
        world.ccs("ls", env={"CCS_SERVER_IDLE_MS": FOREVER}).ok()
    assert client.call("ls") == {"sessions": []}
    assert not pause.sign.exists() and world.launches() == []


@every_client
def test_a_server_that_died_between_calls_is_no_error(world, language):
    client = connect(world, language, lingerMs=FOREVER)
    client.call("ls")
    (link,) = children(client.process.pid)
    world.kill_server()
    until(lambda: processes.gone(link), "`ccs rpc` to end")
    # Node.js hears of the end in its event loop, and has heard once it has reaped the process.
    until(lambda: language != "typescript" or not processes.stat(link), "Node.js to notice")
    assert client.call("ls") == {"sessions": []}


@every_client
@both_routes
def test_a_client_with_nothing_in_flight_lets_the_server_exit(world, language, route):
    world.export(CCS_SERVER_IDLE_MS="100")
    with world.rpc(hello=False):
        client = Driver(world, language, **({"socket": world.socket} if route == "socket" else {}))
        client.call("ls")
    server_is_gone(world)
    until(lambda: not children(client.process.pid), "the relay to end")
    assert alive(client.process.pid)


@every_client
def test_a_program_ends_without_closing_its_client(world, language):
    world.export(CCS_SERVER_IDLE_MS="100")
    client = connect(world, language, lingerMs=FOREVER)
    client.call("ls")
    client.close()
    assert world.finish(client.process).code == 0
    server_is_gone(world)


@every_client
@both_routes
def test_watch_yields_a_snapshot_and_then_changes(world, language, route):
    world.new(world.repo("old"), "--label", "board=a")
    client = connect(world, language, route)
    watch = client.call("watch", labels={"board": "a"})
    first = client.call("next", watch=watch)
    assert (first["event"], [row["slug"] for row in first["sessions"]]) == ("snapshot", ["old"])
    world.new(world.repo("foreign"))
    client.call("new", target=str(world.repo("api")), labels={"board": "a"})
    assert client.event(watch, "added")["session"]["slug"] == "api"
    client.call("kill", slug="old")
    assert client.event(watch, "removed")["session"]["slug"] == "old"


@every_client
@pytest.mark.parametrize("ending", ["break", "close"])
def test_a_watch_that_has_ended_lets_the_server_exit(world, language, ending):
    world.export(CCS_SERVER_IDLE_MS="100")
    client = connect(world, language, lingerMs=FOREVER)
    watch = client.call("watch")
    client.event(watch, "snapshot")
    if ending == "break":
        client.call("break", watch=watch)
    else:
        waiting = client.start("next", watch=watch)
        client.call("close")
        assert client.finish(waiting) is None
    server_is_gone(world)


@every_client
def test_a_watch_whose_server_dies_throws_and_can_start_again(world, language):
    client = connect(world, language)
    watch = client.call("watch")
    client.event(watch, "snapshot")
    world.kill_server()
    assert client.failure(client.start("next", watch=watch)).data["isConnectionError"]
    assert client.event(client.call("watch"), "snapshot")["sessions"] == []


@every_client
def test_close_fails_a_call_in_flight_whose_change_still_completes(world, language):
    pause = Pause(world)
    client = connect(world, language, env=world.environment({"CCS_FAILPOINT": pause.setting}))
    call = client.start("new", target=str(world.repo("api")))
    pause.reached()
    client.call("close")
    assert "closed" in client.failure(call).message
    pause.release()
    world.wait_status("api")
    assert len(client.call("ls")["sessions"]) == 1


@every_client
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"command": ["no-such-program"]}, "cannot run `no-such-program`"),
        (
            {"command": ["sh", "-c", "echo No route to host >&2; exit 255"]},
            "(255) without an answer: No route",
        ),
        ({"command": ["sh", "-c", "echo Welcome; exec ccs rpc"]}, "Welcome"),
        ({"command": ["sh", "-c", "echo 42; exec ccs rpc"]}, "expected JSON-RPC"),
        ({"socket": "nothing.sock"}, "cannot use the socket"),
        ({"socket": ".gitconfig"}, "cannot use the socket"),
    ],
)
def test_a_way_that_leads_to_no_server_is_named(world, language, options, cause):
    client = connect(world, language, **options)
    for _ in range(2):
        error = client.failure(client.start("ls"))
        assert error.data["isConnectionError"] and cause in error.message


@every_client
def test_another_users_socket_is_not_told_the_environment(world, language):
    need(os.geteuid() == 0, "root, to give a socket away")
    client = connect(world, language, "socket")
    os.chown(world.socket, 12345, 12345)
    assert "another user" in client.failure(client.start("ls")).message


ABORT = """
import { writeFileSync } from "node:fs";
import { Client } from "ccs-client";
const ccs = new Client();
const abort = new AbortController();
const watch = ccs.watch({}, abort);
await watch.next();
const aborted = Promise.allSettled([ccs.wait({ slugs: ["api"] }, abort), (async () => { for await (const _ of watch); })()]);
const other = ccs.wait({ slugs: ["api"] });
await ccs.ls();
abort.abort();
const names = (await aborted).map((outcome) => outcome.reason.name);
writeFileSync(process.argv[1], "");
console.log(JSON.stringify([...names, (await other).sessions[0].outcome]));
"""


def test_a_signal_aborts_its_own_calls_and_no_other(world):
    assert node(world, ABORT, busy_session(world)).ok().json == ["AbortError", "AbortError", "done"]


INTERRUPT = """
import signal, sys
from pathlib import Path
from ccs_client import Client

with Client() as ccs:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    ccs.ls()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        ccs.wait(slugs=["api"])
    except KeyboardInterrupt:
        Path(sys.argv[1]).touch()
    ccs.wait(slugs=["api"])
    print(all("slug" in ccs.resolve(target="api") for _ in range(50)))
"""


def test_an_interrupted_calls_answer_is_not_taken_for_the_next_ones(world):
    assert python(world, INTERRUPT, busy_session(world)).ok().out == "True\n"


CANCEL = """
import asyncio, sys
from pathlib import Path
from ccs_client import AsyncClient

async def main():
    ccs = AsyncClient()
    sending = asyncio.create_task(ccs.send(slug="api", text="never"))
    watch = ccs.watch()
    await anext(watch)
    watching = asyncio.ensure_future(anext(watch))
    other = asyncio.create_task(ccs.wait(slugs=["api"]))
    await ccs.ls()
    for task in (sending, watching):
        task.cancel()
    print(*(type(ending).__name__ for ending in await asyncio.gather(sending, watching, return_exceptions=True)))
    Path(sys.argv[1]).touch()
    print((await other)["sessions"][0]["outcome"], (await ccs.send(slug="api", text="next", wait=True))["reply"])
    await ccs.close()

asyncio.run(main())
"""


def test_cancelling_a_call_cancels_it_in_the_server_and_no_other(world):
    lines = python(world, CANCEL, busy_session(world)).ok().out.splitlines()
    assert lines == ["CancelledError CancelledError", "done echo: next"]
    assert world.messages()[1:] == ["next"]


FORK = """
import os, warnings
from ccs_client import Client

warnings.simplefilter("ignore")
ccs = Client(linger_ms=3_600_000)
ccs.ls()
child = os.fork()
name = "parent" if child else "child"
assert all(ccs.resolve(target=name)["slug"] == name for _ in range(50))
if not child:
    ccs.close()
    os._exit(0)
print(os.waitpid(child, 0)[1], ccs.ls())
"""


def test_a_fork_does_not_share_its_parents_connection(world):
    world.repo("parent")
    world.repo("child")
    assert python(world, FORK).ok().out == "0 {'sessions': []}\n"


TYPED_TYPESCRIPT = """
import { CcsError, Client, type AgentRow, type Row } from "ccs-client";
const ccs = new Client();
const [row] = (await ccs.ls({ long: true })).sessions as [Row];
const pid: number | null = row.pid;
await ccs.gc.apply({ items: (await ccs.gc.plan()).items });
for await (const event of ccs.watch()) if (event.event === "added") console.log(event.session.status, pid);
// @ts-expect-error A long field may be absent.
const title: string = row.title;
// @ts-expect-error The text is missing.
await ccs.send({ slug: title });
// @ts-expect-error There is no such parameter.
await ccs.ls({ lung: true });
const slug: string = row.slug;
// @ts-expect-error A claude outside ccs has no slug.
const outsider: string = ((await ccs.agents()).sessions as [AgentRow])[0].slug;
console.log(slug, outsider, row.status === "later-word", (error: CcsError) => error.code === "later-word");
// @ts-expect-error A code is still a string.
console.log((error: CcsError) => error.code === 7);
"""

TYPED_PYTHON = """
from ccs_client import AsyncClient, CcsError, Client

ccs = Client()
row = ccs.ls(long=True)["sessions"][0]
pid: int | None = row["pid"]
ccs.gc.apply(items=ccs.gc.plan()["items"])
slug: str = row["slug"]
outsider: str = ccs.agents()["sessions"][0]["slug"]  # type: ignore[assignment]
ccs.send(slug=slug)  # type: ignore[call-arg]
row["titel"]  # type: ignore[typeddict-item]

def known(error: CcsError) -> bool:
    return error.code == "later-word" and row["status"] == "later-word"

async def first(ccs: AsyncClient) -> str:
    await ccs.gc.apply(items=(await ccs.gc.plan())["items"])
    ccs.ls()["sessions"]  # type: ignore[index]
    return (await anext(ccs.watch()))["event"]
"""


def test_typescript_accepts_right_calls_and_refuses_wrong_ones(world):
    package = build_typescript()
    project = world.write("project/use.mts", TYPED_TYPESCRIPT).parent
    (project / "node_modules").mkdir()
    (project / "node_modules/ccs-client").symlink_to(package)
    compiler = package / "node_modules/.bin/tsc"
    world.run(compiler, "--strict", "--noEmit", "--module", "nodenext", "use.mts", cwd=project).ok()


def test_mypy_accepts_right_calls_and_refuses_wrong_ones(world):
    files = [world.write("use.py", TYPED_PYTHON), *PYTHON.glob("examples/*.py")]
    world.run(sys.executable, "-m", "mypy", "--strict", *files, env=PYTHON_ENV).ok()


def line(method, request_id=None, **params):
    request = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(request if request_id is None else {**request, "id": request_id})


def test_rpc_answers_all_that_came_before_the_end_of_stdin(world):
    lines = [
        line("ls"),
        f"[{line('ls')}]",
        "",
        "nonsense",
        "x" * (3 << 20),
        f"[{line('ls', 1)}]",
        line("ls", 2),
    ]
    answers = [
        json.loads(answer) for answer in world.ccs("rpc", input="\n".join(lines)).ok().out.splitlines()
    ]
    ids = [(answer[0] if isinstance(answer, list) else answer)["id"] for answer in answers]
    assert sorted(ids, key=str) == [1, 2, None, None]


def test_rpc_fails_if_the_server_dies_after_the_end_of_stdin(world):
    pause = Pause(world)
    calls = [line("hello", 1, env={**world.env, "CCS_FAILPOINT": pause.setting}, progress=True)]
    calls += [line("watch", 2), line("new", 3, target=str(world.repo("api")))]
    with world.write("calls", "\n".join(calls) + "\n").open() as stdin:
        relay = world.spawn(BIN_DIR / "ccs", "rpc", stdin=stdin)
    pause.reached()
    world.kill_server()
    world.finish(relay).fails(1, "went away")


def test_rpc_ends_when_nobody_reads_it(world):
    busy_session(world)
    relay = world.spawn(BIN_DIR / "ccs", "rpc", stdin=subprocess.PIPE)
    print(line("wait", 1, slugs=["api"]), line("ls", 2), sep="\n", file=relay.stdin, flush=True)
    assert json.loads(relay.stdout.readline())["id"] == 2
    relay.stdout.close()
    until(lambda: relay.poll() is not None, "`ccs rpc` to end")
