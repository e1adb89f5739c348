"""JSON-RPC 2.0 on the socket, and `ccs rpc`."""

import contextlib
import json
import socket
import subprocess

import pytest

from support import RpcError, until
from support.processes import peak_resident_mib

MIB = 1024 * 1024


def request(method, request_id=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return message if request_id is None else {**message, "id": request_id}


def outcome(response):
    if isinstance(response, list):
        return sorted(map(outcome, response), key=str)
    assert response["jsonrpc"] == "2.0"
    assert ("error" in response) != ("result" in response)
    return response["id"], response["error"]["code"] if "error" in response else "result"


def answers(world, line):
    """Return all that the server says to one line."""
    client = world.rpc()
    client.send(line)
    client.socket.shutdown(socket.SHUT_WR)
    return [outcome(response) for response in iter(client.receive, None)]


# The examples in section 7 of the specification, with `ls` for the methods that exist.
SPECIFICATION = {
    "named parameters": (request("ls", 3, long=True), [(3, "result")]),
    "no parameters": ({"jsonrpc": "2.0", "method": "ls", "id": "a"}, [("a", "result")]),
    "a null id": ({"jsonrpc": "2.0", "method": "ls", "id": None}, [(None, "result")]),
    "a negative id": (request("ls", -1), [(-1, "result")]),
    "a notification": (request("ls"), []),
    "a notification of no method": ('{"jsonrpc": "2.0", "method": "foobar"}', []),
    "no such method": ('{"jsonrpc": "2.0", "method": "foobar", "id": "1"}', [("1", -32601)]),
    "invalid JSON": ('{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]', [(None, -32700)]),
    "an invalid request": ('{"jsonrpc": "2.0", "method": 1, "params": "bar"}', [(None, -32600)]),
    "a batch of invalid JSON": (
        '[{"jsonrpc": "2.0", "method": "sum", "params": [1,2,4], "id": "1"}, {"jsonrpc": "2.0", "method"]',
        [(None, -32700)],
    ),
    "an empty batch": ("[]", [(None, -32600)]),
    "a batch of one invalid request": ("[1]", [[(None, -32600)]]),
    "a batch of invalid requests": ("[1,2,3]", [[(None, -32600)] * 3]),
    "a mixed batch": (
        [request("ls", "1"), request("ls"), {"foo": "boo"}, request("foo.get", "5"), request("config", "9")],
        [[("1", "result"), ("5", -32601), ("9", "result"), (None, -32600)]],
    ),
    "a batch of notifications": ([request("ls"), request("notify_hello")], []),
}


@pytest.mark.parametrize("example", SPECIFICATION)
def test_the_specification(world, example):
    line, expected = SPECIFICATION[example]
    assert answers(world, line) == expected


@pytest.mark.parametrize("params", [{"lnog": True}, {"long": "yes"}, [True], {"labels": {"a": 1}}])
def test_unknown_mistyped_and_positional_parameters_are_refused(world, params):
    assert answers(world, {**request("ls", 1), "params": params}) == [(1, -32602)]


def test_a_notification_is_carried_out(world):
    assert answers(world, request("new", tmp=True)) == []
    until(world.registry)


def test_errors_carry_a_code_an_exit_status_and_a_hint(world):
    world.new(world.repo("api-2"))
    with pytest.raises(RpcError) as raised:
        world.rpc().call("kill", slug="api")
    assert {"code", "exit", "hint"} <= raised.value.data.keys()
    assert (raised.value.code, raised.value.data["exit"]) == ("not-found", 1)


def test_results_have_the_shapes_of_the_command_line(world):
    client = world.rpc(cwd=world.repo("api"))
    assert client.call("resolve", target=".") == world.ccs("resolve", "api", "--json").json
    assert client.call("new", target=".", labels={"a": "b"})["created"]
    assert client.call("ls") == {"sessions": world.ccs("ls", "--json").json}
    assert client.call("agents") == {"sessions": world.ccs("agents", "--json").json}
    assert "ccs send" in " ".join(client.call("new", target=".", prompt="again")["warnings"])


def test_discovery_names_the_methods(world):
    document = world.rpc(hello=False).call("rpc.discover")
    assert document["openrpc"].startswith("1.")
    names = {method["name"] for method in document["methods"]}
    assert {"hello", "new", "ls", "agents", "resolve", "trust", "attach", "kill", "config"} <= names


def test_calls_on_one_connection_run_concurrently(world):
    world.standin(register_when=world.root / "go")
    client = world.rpc()
    slow = client.start("new", tmp=True)
    until(lambda: client.call("ls")["sessions"])
    assert client.unclaimed == []
    world.write(world.root / "go")
    assert client.finish(slow)["created"]


def test_hello_applies_to_a_call_sent_right_behind_it(world):
    client = world.rpc(hello=False)
    hello = request("hello", 1, cwd=str(world.directory("here")), env=world.env)
    client.send(f"{json.dumps(hello)}\n{json.dumps(request('resolve', 2, target='.'))}")
    assert client.finish(2)["slug"] == "here"


@pytest.mark.parametrize("line", [b"{", b"\xff\xfe", b"\0", b"[" * 100_000], ids=range(4))
def test_broken_json_is_answered_and_the_connection_goes_on(world, line):
    client = world.rpc()
    client.send(line)
    assert outcome(client.receive()) == (None, -32700)
    assert client.call("ls") == {"sessions": []}


def test_the_limit_on_a_line(world):
    bystander, client = world.rpc(), world.rpc()
    line = json.dumps(request("ls", 1))
    client.send(line.ljust(MIB - 1))
    assert outcome(client.receive()) == (1, "result")
    with contextlib.suppress(ConnectionError):
        client.send(line.ljust(MIB + 1))
    refusal = client.receive()
    assert outcome(refusal) == (None, -32600) and str(MIB) in json.dumps(refusal)
    assert bystander.call("ls") == {"sessions": []}


def test_an_endless_line_costs_bounded_memory(world):
    bystander, client = world.rpc(), world.rpc()
    with contextlib.suppress(ConnectionError):
        for _ in range(200):
            client.socket.sendall(b"x" * MIB)
    assert bystander.call("ls") == {"sessions": []}
    assert peak_resident_mib(world.processes("ccsd")[0]) < 100


def test_a_client_that_never_reads_harms_nobody(world):
    world.configure(CCS_SERVER_IDLE_MS=200)
    bystander, deaf = world.rpc(), world.rpc()
    deaf.socket.settimeout(1)
    with contextlib.suppress(TimeoutError, ConnectionError):
        for number in range(100_000):
            deaf.send(request("rpc.discover", number))
    assert bystander.call("new", tmp=True)["created"]
    assert peak_resident_mib(world.processes("ccsd")[0]) < 100
    deaf.close()
    bystander.close()
    until(lambda: not world.processes("ccsd"), "the server to exit")


def test_rpc_starts_the_server_says_hello_and_waits_for_the_last_answer(world):
    lines = [request("new", 1, target="."), request("ls"), request("nothing", 2)]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    result = world.ccs("rpc", input=text, cwd=world.repo("api"), env={"CCS_PREFIX": "x/"}).ok()
    responses = {response["id"]: response for response in map(json.loads, result.out.splitlines())}
    assert responses.keys() == {1, 2}
    assert responses[1]["result"]["tmux"] == "x/api"


def test_rpc_answers_line_by_line_and_fails_when_the_server_dies(world):
    bridge = world.spawn("ccs", "rpc", stdin=subprocess.PIPE)
    print(json.dumps(request("ls", 1)), file=bridge.stdin, flush=True)
    assert outcome(json.loads(bridge.stdout.readline())) == (1, "result")
    world.kill_server()
    until(lambda: bridge.poll() is not None, "ccs rpc to end")
    assert bridge.returncode == 1
