"""The tmux client that the server starts ahead of a listing changes no answer, and keeps nothing alive."""

import shutil
import signal

import pytest

from support import RpcError, alive, until
from support.mac import linux_only
from support.processes import read, send_signal

pytestmark = linux_only("/proc")


def standing_by(world):
    return [
        pid
        for pid in world.processes("tmux: client")
        if (read(pid, "cmdline") or b"").endswith(b"source-file\0/dev/stdin\0")
    ]


def slugs(rpc):
    return [row["slug"] for row in rpc.call("ls")["sessions"]]


def prepared(world, rpc):
    """List until one client waits for the next listing, and return its pid."""

    def is_waiting():
        slugs(rpc)
        return next(
            (
                pid
                for pid in standing_by(world)
                if world.run("ls", "-l", f"/proc/{pid}/fd").out.count("socket:")
            ),
            None,
        )

    return until(is_waiting, "a client to stand by")


def start(world, name, *options, env=None, program="sleep 600"):
    world.run("tmux", *options, "new-session", "-d", "-s", f"cc/{name}", program, env=env).ok()


def server_pid(world):
    return int(world.run("tmux", "display-message", "-p", "#{pid}").ok().out)


def test_it_gives_a_fresh_listing_and_is_no_viewer(world):
    world.new(world.repo("api"), "--label", "note=日本 '$;#{pid}")
    rpc = world.rpc()
    first = rpc.call("ls")
    prepared(world, rpc)
    assert rpc.call("ls") == first and not first["sessions"][0]["attached"]
    prepared(world, rpc)
    assert world.run("tmux", "list-clients").ok().out == ""
    assert (
        world.run("tmux", "list-sessions", "-F", "#{session_attached}#{session_last_attached}").out == "0\n"
    )
    start(world, "later")
    assert slugs(rpc) == ["api", "later"]


def test_one_client_gives_many_listings_to_any_caller_and_then_makes_way(world):
    start(world, "only")
    callers = [world.rpc(env={"TERM": "unknown", "OWN": number}) for number in range(8)]

    def serves_all():
        """A client that was slow on a busy machine is replaced, so this may take another go."""
        waiting = prepared(world, callers[0])
        written = [(slugs(rpc), read(waiting, "io")) for rpc in callers]
        assert all(listed == ["only"] for listed, _ in written)
        return len({io for _, io in written if io}) == len(callers) and waiting

    waiting = until(serves_all, "one client to serve every caller")
    for _ in range(100):
        assert slugs(callers[0]) == ["only"]
    assert prepared(world, callers[0]) != waiting or not alive(waiting)


def test_a_listing_that_fails_in_the_waiting_client_is_no_empty_list(world):
    start(world, "only")
    rpc = world.rpc()
    prepared(world, rpc)
    world.tmux("set-option", "-s", "command-alias[100]", "list-panes=has-session -t =none ; list-panes")
    with pytest.raises(RpcError, match="none"):
        slugs(rpc)


def test_an_empty_tmux_server_exits_even_if_a_panes_program_lives_on(world):
    start(world, "only", program="trap '' HUP; exec sleep 600")
    rpc, server = world.rpc(), server_pid(world)
    prepared(world, rpc)
    world.run("tmux", "kill-session", "-t", "=cc/only").ok()
    until(lambda: not alive(server), "tmux to exit")
    assert slugs(rpc) == []


@pytest.mark.parametrize("ending", ["idle", "killed", "unused"])
def test_it_keeps_no_server_alive_and_outlives_none(world, ending):
    world.export(CCS_SERVER_IDLE_MS="300")
    start(world, "only")
    rpc = world.rpc()
    prepared(world, rpc)
    if ending == "idle":
        rpc.close()
        until(lambda: not world.processes("ccsd"), "ccsd to exit")
    elif ending == "killed":
        world.kill_server()
    until(lambda: not standing_by(world), "the client to exit")


def test_each_caller_gets_its_own_tmux_server(world):
    elsewhere, named = {"TMUX_TMPDIR": world.directory("sockets")}, world.root / "named"
    start(world, "usual")
    start(world, "elsewhere", env=elsewhere)
    start(world, "named", "-S", named)
    callers = {"usual": {}, "elsewhere": elsewhere, "named": {"TMUX": f"{named},1,0"}}
    connections = {name: world.rpc(env=env) for name, env in callers.items()}
    for _ in range(10):
        assert {name: slugs(rpc) for name, rpc in connections.items()} == {name: [name] for name in callers}


def test_a_wrapper_chooses_the_server_anew_for_each_listing(world):
    choice = world.write("choice", "default")
    start(world, "usual")
    start(world, "other", "-L", "other")
    wrapper = world.script("choosing-tmux", f'exec {shutil.which("tmux")} -L "$(cat {choice})" "$@"')
    rpc = world.rpc(env={"CCS_TMUX_BIN": wrapper})
    for name, socket in [("usual", "default"), ("other", "other")] * 5:
        world.replace(choice, socket)
        assert slugs(rpc) == [name]


@pytest.mark.parametrize("fate", ["killed", "unlinked"])
def test_a_server_that_has_taken_the_socket_is_the_one_that_answers(world, fate):
    start(world, "old")
    rpc = world.rpc()
    prepared(world, rpc)
    if fate == "killed":
        world.kill(server_pid(world), number=signal.SIGTERM)
    else:
        next(world.root.glob("tmux/*/default")).unlink()
    start(world, "new")
    assert slugs(rpc) == ["new"]


def test_a_client_that_has_died_or_a_server_that_hangs_gives_no_wrong_listing(world):
    start(world, "only")
    rpc, server = world.rpc(), server_pid(world)
    send_signal([waiting := prepared(world, rpc)], signal.SIGKILL)
    until(lambda: not alive(waiting))
    assert slugs(rpc) == ["only"]
    prepared(world, rpc)
    world.configure(CCS_COMMAND_TIMEOUT=1)
    send_signal([server], signal.SIGSTOP)
    with pytest.raises(RpcError, match="did not finish"):
        slugs(rpc)
