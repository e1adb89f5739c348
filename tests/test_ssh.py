"""The clients over `ssh HOST ccs rpc`, against an sshd of the test's own on loopback."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import threading
from pathlib import Path

import pytest

from support import World, need, until
from support.clients import Driver, Pause, both_languages

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")

# With this, sshd gives a login the remote world's environment, and reads nothing in the real home directory.
SSHD_CONFIG = """\
HostKey {keys}/host
AuthorizedKeysFile {keys}/user.pub
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
DisableForwarding yes
SetEnv HOME={home} ZDOTDIR={home}
ForceCommand {login}
"""

SSH_CONFIG = """\
Host there
  HostName 127.0.0.1
  Port {port}
  User {user}
  IdentityFile {keys}/user
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias there
  UserKnownHostsFile {keys}/known_hosts
  GlobalKnownHostsFile /dev/null
  BatchMode yes
"""


class Network:
    """A loopback port that starts an sshd for each connection, as inetd does, over a link that can fail."""

    def __init__(self, world, sshd):
        self.world, self.sshd = world, sshd
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.ends = []
        self.is_silent = False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                far, theirs = socket.socketpair()
                self.ends += [near, far]
                with theirs:
                    self.world.spawn(*self.sshd, stdin=theirs, stdout=theirs, stderr=None)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.is_silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        for end in list(self.ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        for end in (self.listener, *self.ends):
            end.close()


class Remote:
    """`world` is the other machine. Clients run in `here`, which has no sessions."""

    def __init__(self, world, here):
        self.world, self.here = world, here
        self.pause = Pause(world)
        self.keys = keys = world.root / "ssh"
        keys.mkdir()
        for name in ("host", "user"):
            world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name).ok()
        world.write(keys / "known_hosts", "there " + (keys / "host.pub").read_text())
        env = world.environment({"CCS_FAILPOINT": self.pause.setting, "CCS_SERVER_IDLE_MS": 100})
        variables = shlex.join(f"{name}={value}" for name, value in env.items())
        login = world.script("login", f'cd && exec env -i {variables} sh -c "$SSH_ORIGINAL_COMMAND"')
        config = world.write(
            keys / "sshd_config", SSHD_CONFIG.format(keys=keys, home=world.home, login=login)
        )
        if os.geteuid() == 0:
            # As root, sshd insists on this empty directory, which the system's service would have made.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self.network = Network(world, [SSHD, "-i", "-e", "-f", config])
        here.cleanup.callback(self.network.close)
        settings = SSH_CONFIG.format(keys=keys, port=self.network.port, user=getpass.getuser())
        self.ssh_config = here.write("ssh_config", settings)

    def client(self, language, *flags):
        command = ["ssh", "-F", self.ssh_config, *flags, "there", "ccs", "rpc"]
        return Driver(self.here, language, command=command)

    def let_go(self):
        until(lambda: not self.world.processes("ccs") + self.world.processes("ccsd"), "ccs to end over there")


@pytest.fixture
def remote(world):
    need(SSHD and shutil.which("ssh"), "OpenSSH's client and server")
    with World() as here:
        yield Remote(world, here)


@both_languages
def test_a_client_works_on_the_other_machine(remote, language):
    remote.pause.release()
    path = remote.world.repo("api")
    client = remote.client(language)
    watch = client.call("watch")
    assert client.event(watch, "snapshot")["sessions"] == []
    assert client.call("new", target="api")["path"] == str(path)
    assert client.event(watch, "added")["session"]["slug"] == "api"
    assert client.call("send", slug="api", text="héllo $HOME", wait=True)["reply"] == "echo: héllo $HOME"
    assert client.failure(client.start("kill", slug="nothing")).code == "not-found"
    client.call("break", watch=watch)
    remote.let_go()
    assert remote.here.ls() == {}


@both_languages
def test_a_dropped_link_fails_the_call_but_not_the_change(remote, language):
    remote.world.repo("api")
    client = remote.client(language)
    watch = client.call("watch", labels={"no": "match"})
    client.event(watch, "snapshot")
    call = client.start("new", target="api", prompt="only once")
    remote.pause.reached()
    remote.network.cut()
    for lost in (call, client.start("next", watch=watch)):
        error = client.failure(lost)
        assert error.data["isConnectionError"] and "(255)" in error.message

    remote.pause.release()
    remote.let_go()
    assert client.call("wait", slugs=["api"])["sessions"][0]["outcome"] == "done"
    assert remote.world.messages() == ["only once"] and len(remote.world.launches()) == 1


def test_a_dropped_link_ends_a_wait_on_the_other_machine(remote):
    remote.world.new(remote.world.repo("api"), "--", "HOLD /nowhere", env={"CCS_SERVER_IDLE_MS": 100})
    remote.world.wait_status("api", "busy")
    client = remote.client("typescript")
    waiting = client.start("wait", slugs=["api"])
    # This one shares the connection, so by its answer the wait has arrived too.
    client.call("ls")
    remote.network.cut()
    assert client.failure(waiting).data["isConnectionError"]
    remote.let_go()


@both_languages
def test_a_link_that_goes_silent_is_noticed_by_ssh(remote, language):
    client = remote.client(language, "-o", "ServerAliveInterval=2", "-o", "ServerAliveCountMax=2")
    watch = client.call("watch")
    client.event(watch, "snapshot")
    remote.network.is_silent = True
    assert "not responding" in client.failure(client.start("next", watch=watch)).message
    remote.network.is_silent = False
    assert client.call("ls") == {"sessions": []}


@both_languages
def test_a_refused_login_is_named(remote, language):
    remote.world.write(remote.keys / "user.pub", "")
    client = remote.client(language)
    assert "Permission denied" in client.failure(client.start("ls")).message
