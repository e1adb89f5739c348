"""How ccsd starts, stops, guards its socket and keeps callers apart."""

import os
import shutil
import stat
import sys

import psutil
import pytest

from support import BIN_DIR, Rpc, World, alive, find, need, parallel, until
from support.load import assert_no_call_is_lost_or_repeated
from support.processes import open_files
from support.processes import stat as process_stat

NOBODY = 65534


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_main_job_leaves_a_session_and_no_ccs_process(real):
    real.configure(CCS_SERVER_IDLE_MS=200)
    session = real.new("--tmp")
    assert real.ls()[session["slug"]]["status"] == "idle"
    until(lambda: not real.processes("ccsd") and not real.processes("ccs"), "the server to exit")
    assert real.talk(session["slug"], "still there?") == session["sessionId"]
    assert real.messages() == ["still there?"]


def test_sessions_outlive_a_killed_server(world):
    world.new(world.repo("api"), "--label", "task=1")
    before = world.ls()
    world.kill_server()
    assert world.ls() == before
    assert before["api"]["status"] == "idle"


def test_the_socket_is_private(world):
    world.run("sh", "-c", "umask 0; ccs ls").ok()
    assert (mode(world.socket.parent), mode(world.socket)) == (0o700, 0o600)


def test_where_the_socket_is(world):
    world.ccs("ls", env={"XDG_RUNTIME_DIR": None}).ok()
    assert (world.home / ".local/state/ccs/ccsd.sock").is_socket()
    world.ccs("ls", env={"CCS_SOCKET": world.root / "own/s"}).ok()
    assert (world.root / "own/s").is_socket()
    assert not world.socket.exists()


def test_a_runtime_directory_that_is_gone_is_passed_over(world):
    world.ccs("ls", env={"XDG_RUNTIME_DIR": world.root / "gone"}).ok()
    assert (world.home / ".local/state/ccs/ccsd.sock").is_socket()
    assert not (world.root / "gone").exists()


def test_a_socket_path_that_is_too_long_is_named(world):
    world.ccs("ls", env={"CCS_SOCKET": world.root / ("x" * 120)}).fails(1, "CCS_SOCKET")


def test_a_file_at_the_socket_path_is_not_deleted(world):
    notes = world.write(world.root / "run/notes", "mine")
    world.ccs("ls", env={"CCS_SOCKET": notes}).fails(1, notes)
    assert world.run("ccsd", env={"CCS_SOCKET": notes, "CCS_SERVER_IDLE_MS": 1}).code == 1
    assert notes.read_text() == "mine"


def test_a_socket_directory_that_others_can_write_is_refused(world):
    world.socket.parent.mkdir()
    world.socket.parent.chmod(0o777)
    world.ccs("ls").fails(1, world.socket.parent)
    assert not world.socket.exists()


def as_nobody(world, code):
    script = f"import os, socket\nos.seteuid({NOBODY})\ns = socket.socket(socket.AF_UNIX)\n{code}"
    return world.spawn(sys.executable, "-uc", script)


def test_the_server_hangs_up_on_another_user(world):
    need(os.geteuid() == 0, "root, to be a second user")
    client = world.rpc()
    for path in (world.root, world.root / "run", world.socket.parent, world.socket):
        path.chmod(0o777)
    code = f"""
s.connect("{world.socket}")
try:
    s.sendall(b'{{"jsonrpc": "2.0", "id": 1, "method": "ls"}}\\n')
    print(s.recv(999))
except ConnectionError:
    print("hung up")
"""
    assert "result" not in world.finish(as_nobody(world, code)).ok().out
    assert client.call("ls") == {"sessions": []}


def test_the_client_tells_another_users_server_nothing(world):
    need(os.geteuid() == 0, "root, to be a second user")
    world.socket.parent.mkdir(mode=0o700)
    code = f"""
os.seteuid(0)
s.bind("{world.socket}")
os.seteuid({NOBODY})
s.listen()
print("listening")
print(s.accept()[0].recv(999))
"""
    other = as_nobody(world, code)
    other.stdout.readline()
    world.ccs("ls").fails(1, "user")
    assert other.stdout.readline() == "b''\n"


def test_many_first_calls_share_one_server(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000)
    for result in parallel(lambda _: world.ccs("ls", "--json"), range(16)):
        assert result.ok().json == []
    until(lambda: len(world.processes("ccsd")) == 1, "the spare servers to exit")


def test_a_connection_keeps_the_server_and_the_last_one_lets_it_go(world):
    world.configure(CCS_SERVER_IDLE_MS=300)
    client = world.rpc()
    servers = world.processes("ccsd")
    # Another server with a longer limit is the clock: once it is gone, this one's limit has passed.
    with World() as clock:
        clock.ccs("ls", env={"CCS_SERVER_IDLE_MS": 600}).ok()
        until(lambda: not clock.processes("ccsd"))
    assert client.call("ls") == {"sessions": []}
    client.close()
    until(lambda: not any(map(alive, servers)), "the server to exit")


def test_idle_exits_lose_and_repeat_no_call(world):
    world.export(CCS_SERVER_IDLE_MS="1")
    assert_no_call_is_lost_or_repeated(world)


def test_the_server_is_detached_from_its_first_caller(world):
    held = world.write("held")
    world.run("sh", "-c", f"ccs ls 7<{held}", cwd=world.directory("first")).ok()
    [server] = world.processes("ccsd")
    assert process_stat(server)[4] == "0", "it has a controlling terminal"
    assert psutil.Process(server).cwd() != str(world.home / "work/first")
    assert str(held) not in open_files(server)


def test_command_substitution_returns_when_the_call_starts_both_servers(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000)
    result = world.run("bash", "-c", 'x=$(ccs new --tmp 2>&1 3>&1 9>&1); echo "$x"').ok()
    assert '"created":true' in result.out
    assert world.processes("ccsd")


def test_a_closed_pipe_is_no_panic(world):
    world.new("--tmp")
    for args in (["ls"], ["ls", "--json"], ["config"], ["help"]):
        reader, writer = os.pipe()
        os.close(reader)
        process = world.spawn("ccs", *args, stdout=writer)
        os.close(writer)
        assert world.finish(process).err == ""


def test_each_caller_gets_its_own_settings_directory_and_tmux(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000)
    second_tmux = world.root / "tmux2"
    second_tmux.mkdir()
    callers = {
        "one": {"env": {"CCS_PREFIX": "one/"}, "cwd": world.directory("one")},
        "two": {"env": {"CCS_PREFIX": "two/", "TMUX_TMPDIR": second_tmux}, "cwd": world.directory("two")},
    }
    world.ccs("ls", **callers["one"]).ok()
    servers = world.processes("ccsd")
    started = parallel(lambda name: world.new(".", **callers[name]), callers)
    assert [session["tmux"] for session in started] == ["one/one", "two/two"]
    assert world.tmux_sessions() == ["one/one"]
    clients = {name: world.rpc(**caller) for name, caller in callers.items()}
    for name, client in [*clients.items()] * 2:
        assert [row["slug"] for row in client.call("ls")["sessions"]] == [name]
    assert world.ls() == {}
    assert world.rpc(hello=False).call("ls") == {"sessions": []}
    assert world.processes("ccsd") == servers


def test_the_first_callers_settings_do_not_outlive_it(world):
    world.ccs("ls", env={"CCS_PREFIX": "first/", "CLAUDE_CONFIG_DIR": world.root / "first"}).ok()
    settings = world.rpc(hello=False).call("config")["settings"]
    assert settings["CCS_PREFIX"] == {"value": "cc/", "source": "default"}
    assert settings["CCS_SESSIONS_DIR"]["value"] == str(world.claude_dir / "sessions")


def test_the_config_file_is_read_for_each_request(world):
    client = world.rpc()
    for prefix in ("a/", "b/"):
        world.configure(CCS_PREFIX=prefix)
        assert client.call("config")["settings"]["CCS_PREFIX"]["value"] == prefix


def test_a_launch_finishes_after_its_caller_is_killed(world):
    world.export(CCS_SERVER_IDLE_MS="1")
    gate = world.root / "go"
    world.standin(register_when=gate)
    caller = world.spawn("ccs", "new", world.repo("api"), "--label", "task=7")
    until(world.launches)
    world.kill(caller.pid)
    world.write(gate)
    session_id = world.wait_status("api")["sessionId"]
    until(lambda: not world.processes("ccsd"))
    assert world.ls()["api"]["labels"] == {"task": "7"}
    assert session_id in (world.config_dir / "launched").read_text()


def test_a_call_is_not_sent_again_when_the_server_dies(world):
    world.standin(never_register=True)
    caller = world.spawn("ccs", "new", "--tmp")
    until(world.launches)
    world.kill_server()
    world.finish(caller).fails(1, "ccs: ")
    assert len(world.launches()) == len(world.ls()) == 1


def test_sessions_launch_after_both_binaries_are_replaced(world):
    installed = world.root / "installed"
    installed.mkdir()

    def install():
        for name in ("ccs", "ccsd"):
            world.run("cp", BIN_DIR / name, installed / "new").ok()
            (installed / "new").replace(installed / name)

    install()
    world.run(installed / "ccs", "ls").ok()
    client = world.rpc()
    install()
    client.call("new", target=str(world.repo("api")))
    world.run(installed / "ccs", "new", world.repo("web")).ok()
    # The hook that follows /clear runs ccs again, which must be the new file.
    cleared = world.clear("api")
    world.exit("api")
    assert world.ls()["api"]["sessionId"] == cleared


def test_a_version_mismatch_is_named_with_its_remedy(world):
    client = world.rpc(hello=False)
    answer = client.call("hello", cwd=str(world.home), env=world.env, version="0.0.1+0000000")
    [warning] = answer["warnings"]
    assert "0.0.1" in warning and world.ccs("version", "-s").out.strip() in warning
    assert client.call("ls")["sessions"] == []


def test_a_hung_tool_times_out_and_blocks_nobody(world):
    world.configure(CCS_SERVER_IDLE_MS=200)
    hang = world.script("hang", "exec sleep 9999")
    repo = world.repo("api")
    stuck = [
        world.spawn("ccs", "ls", env={"CCS_TMUX_BIN": hang}),
        world.spawn("ccs", "new", f"{repo}@fix", env={"CCS_GIT_BIN": hang}),
    ]
    until(lambda: len(world.processes("sleep")) == 2)
    assert world.new(world.repo("web"))["created"]
    for caller in stuck:
        world.finish(caller).fails(1, "hang")
    until(lambda: not world.processes("ccsd") and not world.processes("sleep"), "everything to end")
    assert not (repo / ".worktrees").exists()


def test_the_log_holds_no_prompt_or_environment(world):
    if os.path.exists("/run/systemd/journal/socket"):
        pytest.skip("this machine has a journal, so there is no log file")
    secret = {"CCS_TOKEN": "s3cret-variable"}
    world.new("--tmp", "--", "s3cret prompt", env=secret)
    world.ccs("new", "missing", "--", "s3cret prompt", env=secret).fails()
    logs = find(world.root, "ccsd*.log")
    assert logs
    for log in logs:
        assert log.read_text() and "s3cret" not in log.read_text()


@pytest.mark.parametrize("verb", ["help", "version"])
def test_help_and_version_start_no_server(world, verb):
    world.ccs(verb).ok()
    with pytest.raises(FileNotFoundError):
        Rpc(world.socket)


def test_a_missing_ccsd_is_named(world):
    shutil.copy(BIN_DIR / "ccs", world.bin / "alone")
    world.run("sh", "-c", "alone ls", env={"PATH": f"{world.bin}:/usr/bin:/bin"}).fails(1, "ccsd")
