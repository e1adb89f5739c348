"""Other machines: each is a World behind a real sshd on loopback."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import threading
from pathlib import Path

from .basics import need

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
AcceptEnv *
SetEnv HOME={home} ZDOTDIR={home}
ForceCommand {login}
"""

SSH_CONFIG = """\
Host {name}
  HostName 127.0.0.1
  Port {port}
  User {user}
  IdentityFile {keys}/user
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias {name}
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


class Host:
    """Lets `here` reach `world` as `name`, with `ssh -F` and `ssh_config`. `env` changes a login's environment."""

    def __init__(self, world, here, name, env=None):
        need(SSHD and shutil.which("ssh"), "OpenSSH's client and server")
        self.world, self.here = world, here
        self.keys = keys = world.root / "ssh"
        keys.mkdir()
        for key in ("host", "user"):
            world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / key).ok()
        world.write(keys / "known_hosts", f"{name} " + (keys / "host.pub").read_text())
        variables = shlex.join(f"{key}={value}" for key, value in world.environment(env).items())
        # What a login was given, and each command that it ran, are kept for the test to look at.
        self.received, self.commands = keys / "received", keys / "commands"
        login = world.script(
            "login",
            f'env >>{self.received}; echo "$SSH_ORIGINAL_COMMAND" >>{self.commands}\n'
            f'cd && exec env -i {variables} sh -c "$SSH_ORIGINAL_COMMAND"',
        )
        config = world.write(
            keys / "sshd_config", SSHD_CONFIG.format(keys=keys, home=world.home, login=login)
        )
        if os.geteuid() == 0:
            # As root, sshd insists on this empty directory, which the system's service would have made.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self.network = Network(world, [SSHD, "-i", "-e", "-f", config])
        here.cleanup.callback(self.network.close)
        self.ssh_config = here.home / "ssh_config"
        with self.ssh_config.open("a") as file:
            file.write(
                SSH_CONFIG.format(name=name, keys=keys, port=self.network.port, user=getpass.getuser())
            )
