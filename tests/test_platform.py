"""A Mac's limits and habits, as far as any system can play them."""

import json
import os
import shutil
import signal
import socket
import sys
import unicodedata

import psutil
import pytest

from support import BIN_DIR, STANDIN, need, parallel, processes, until, without_proc
from support.basics import PATIENCE
from support.mac import IS_MAC, OVER_SSH, linux_only, pretend_mac

NOBODY = 65534

# Forbids `socket(AF_UNIX, …)` with EPERM, as Claude Code's sandbox does on Linux, and runs a command.
SANDBOX = """
import ctypes, os, platform, struct, sys
call = {"x86_64": 41, "aarch64": 198}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 0, 3, call), (0x20, 0, 0, 16), (0x15, 0, 1, 1)]
steps += [(6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc, zero = ctypes.CDLL(None), ctypes.c_ulong(0)
assert libc.prctl(38, ctypes.c_ulong(1), zero, zero, zero) == 0
assert libc.prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def mac(world):
    return pretend_mac(world)


def start(world, *args):
    """Start a command with a Mac's limit."""
    with (world.root / "errors").open("a") as errors:
        limited = ["sh", "-c", 'ulimit -Sn 256 && exec "$@" >/dev/null', "sh"]
        return world.spawn(*limited, *args, stdout=None, stderr=errors)


def finish(world, calls):
    codes = {call.wait(3 * PATIENCE) for call in calls}
    said = (world.root / "errors").read_text().splitlines()
    assert codes == {0}, "\n".join(line for line in said if not line.endswith("as trusted"))


def test_200_calls_at_once_succeed_with_256_descriptors(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000, CCS_COMMAND_TIMEOUT=300, CCS_NEW_TIMEOUT=600)
    world.configure(CCS_SCRATCH_SLOTS=200)
    gate, arrivals = world.root / "gate", world.write("arrivals")
    os.mkfifo(gate)
    opener = world.cleanup.enter_context(gate.open("r+b", buffering=0))
    world.script(
        "claude", f'[ "$1" = auth ] || {{ echo >>{arrivals}; read _ <{gate}; }}\nexec {STANDIN} "$@"'
    )

    finish(world, [start(world, "ccs", "ls")])
    # No claude registers before all 200 have started, so all the calls are under way together.
    calls = [start(world, "ccs", "new", "--tmp") for _ in range(200)]
    until(lambda: arrivals.stat().st_size == 200 or any(call.poll() for call in calls), timeout=600)
    opener.write(b"\n" * 200)
    finish(world, calls)
    finish(world, [start(world, "ccs", "kill", slug) for slug in world.ls()])
    assert world.ls() == {}


def test_200_calls_at_once_do_not_exhaust_a_tmux_server_that_has_256(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000, CCS_COMMAND_TIMEOUT=60)
    finish(world, [start(world, "tmux", "new-session", "-d", "cat")])
    slug, tmux = world.new("--tmp")["slug"], int(world.tmux("display-message", "-p", "#{pid}"))
    [server] = world.processes("ccsd")
    # While tmux stands still, the calls pile up.
    processes.send_signal([tmux], signal.SIGSTOP)
    calls = [start(world, "ccs", "read", slug, "--screen") for _ in range(200)]
    until(lambda: psutil.Process(server).num_threads() > 200, "all the calls to be under way")
    clients = len(processes.children(server))
    processes.send_signal([tmux], signal.SIGCONT)
    assert clients * 3 < 256
    finish(world, calls)


@linux_only("way of handing over a socket but launchd's own")
def test_a_socket_that_root_listens_on_for_the_user_is_used(world):
    need(os.geteuid() == 0, "root, to be a second user")
    for name in ("ccs", "ccsd"):
        shutil.copy(BIN_DIR / name, world.bin)
    world.socket.parent.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(world.socket))
        listener.listen()
        world.run("chown", "-hR", NOBODY, world.root).ok()
        hand_over = "LISTEN_FDS=1 LISTEN_PID=$$ exec ccsd 3<&0 </dev/null"
        world.spawn("/bin/sh", "-c", hand_over, stdin=listener, user=NOBODY)
        for call in parallel(lambda _: world.spawn("ccs", "config", user=NOBODY), range(2)):
            world.finish(call).ok()


@linux_only("seccomp")
def test_a_sandbox_that_forbids_sockets_is_named(mac):
    sandboxed = [sys.executable, "-c", SANDBOX, "ccs"]
    mac.run(*sandboxed, "ls").fails(1, "sandbox.network.allowUnixSockets", "ccsd.sock")
    mac.run(*sandboxed, "ls", env={"CCS_TEST_MACOS": None}).fails(1, "sandbox.excludedCommands")
    assert "allowUnixSockets" in mac.run(*sandboxed, "doctor").fails(1).out


def test_a_folder_that_the_system_withholds_is_named(mac):
    mac.standin(exit_at_start="Error: EPERM: operation not permitted, uv_cwd")
    mac.ccs("new", mac.directory("Documents")).fails(1, "Full Disk Access")


@linux_only("/proc")
def test_the_tests_see_the_same_processes_without_proc(world):
    world.new("--tmp")
    pid = world.registry()[0]["pid"]
    for name in ("comm", "cmdline", "environ"):
        assert without_proc.read(pid, name) == processes.read(pid, name) != b""
    assert without_proc.stat(pid)[1] == processes.stat(pid)[1]
    assert (without_proc.stat(world.dead_pid()), without_proc.read(world.dead_pid(), "comm")) == ([], b"")


def test_a_locked_keychain_is_no_logout(mac):
    def login(env):
        findings = mac.ccs("doctor", "--json", env=env).json["findings"]
        return next(finding["level"] for finding in findings if finding["check"] == "login")

    assert login(OVER_SSH) == "problem"
    mac.replace(mac.trust_file, json.dumps({**json.loads(mac.trust_file.read_text()), "oauthAccount": {}}))
    mac.standin(remote_control="never")
    mac.ccs("hub", "up", env={"CCS_HUB_RC_TIMEOUT": 0}).fails(10)
    assert mac.ccs("hub", "status", "--json", env=OVER_SSH).json["state"] == "no-rc"
    assert login(OVER_SSH) == "note"
    mac.standin(logged_out=True)
    assert login({}) == "problem"


def test_a_nested_claude_that_goes_by_its_version_is_never_forced(mac):
    mac.new(mac.repo("api"))
    nested = mac.directory("nested")
    mac.standin(nested, never_register=True, ignore_sigterm=True, ignore_sighup=True)
    mac.type("api", f"RUN {mac.script('nest', f'cd {nested} && claude -p hello; true')}")
    mac.wait_status("api", "waiting")
    mac.keys("api", "Enter")
    until(lambda: len(mac.launches()) == 2)
    pid = mac.launches()[1]["pid"]
    assert IS_MAC or processes.name(pid) == "2.1.358"
    mac.ccs("kill", "--force", "api").ok()
    assert processes.alive(pid)


def as_finder_names_it(place):
    """Take the accents in a directory's name apart. As on a Mac, the joined name still leads there."""
    apart = place.with_name(unicodedata.normalize("NFD", place.name))
    place.rename(apart)
    if not place.exists():
        place.symlink_to(apart)
    return apart


def test_a_directory_is_one_whichever_way_its_accents_are_written(mac):
    joined = mac.directory("café が", trusted=False)
    apart = as_finder_names_it(joined)
    mac.ccs("trust", ".", cwd=apart).ok()
    first = mac.new(apart, "--", "hello")
    assert first["path"] == str(joined)
    for target in (apart, joined):
        assert mac.new(target)["sessionId"] == first["sessionId"]
    assert mac.ccs("send", first["slug"], "--wait", "again").ok().out == "echo: again\n"
    mac.reboot()
    mac.ccs("restore", "--last", "--yes").ok()
    assert [(row["path"], row["sessionId"]) for row in mac.ls().values()] == [
        (str(joined), first["sessionId"])
    ]


def test_a_worktree_below_such_a_name_is_found_and_kept_while_in_use(mac):
    joined = mac.repo("café")
    apart = as_finder_names_it(joined)
    session = mac.new(f"{apart}@{unicodedata.normalize('NFD', 'réglé')}")
    assert session["path"].startswith(f"{joined}/") and unicodedata.is_normalized("NFC", session["path"])
    for repo in (joined, "café", apart.name):
        assert mac.new(f"{repo}@réglé")["sessionId"] == session["sessionId"]
    mac.ccs("kill", session["slug"]).ok()
    user = mac.spawn("sleep", "999", cwd=session["path"])
    assert "sleep" in mac.ccs("gc", "--yes").ok().out and os.path.exists(session["path"])
    mac.kill(user.pid)
    mac.ccs("gc", "--yes").ok()
    assert not os.path.exists(session["path"])


@linux_only("volume that tells such names apart")
def test_two_directories_that_differ_only_so_stay_two(mac):
    places = [mac.directory(unicodedata.normalize(form, "café")) for form in ("NFC", "NFD")]
    assert [mac.ccs("resolve", "--json", place).ok().json["path"] for place in places] == list(
        map(str, places)
    )


def test_a_directory_is_one_in_either_letter_case_only_where_the_volume_says_so(world):
    lower, upper = world.directory("api"), world.directory("API")
    command = ["sh", "-ec", 'ccs new "$1"; ccs new "$2"', "sh", lower, upper]
    if not IS_MAC:
        assert [world.new(place)["created"] for place in (lower, upper)] == [True, True]
        world.reboot()
        # The server starts inside the namespace, where both names lead to one directory.
        unshare = ["unshare", "--mount", *(["--user", "--map-root-user"] if os.geteuid() else [])]
        need(world.run(*unshare, "true").code == 0, "root or user namespaces, to mount")
        command = [*unshare, "sh", "-c", f'mount -n --bind {lower} {upper} && exec "$@"', "sh", *command]
    first, second = map(json.loads, world.run(*command).ok().out.splitlines())
    assert (second["sessionId"], second["created"]) == (first["sessionId"], False)
