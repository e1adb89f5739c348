"""A command at a pseudo-terminal."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from fcntl import ioctl
from struct import pack
from termios import TIOCSWINSZ

from .basics import IS_MAC, PATIENCE, RIG, until

SETSID = [sys.executable, "-S", RIG / "setsid"] if IS_MAC else [shutil.which("setsid")]


class Terminal:
    def __init__(self, args, env, cwd, columns=80, rows=24):
        self.master, slave = os.openpty()
        self.tty = os.ttyname(slave)
        self.resize(columns, rows)
        self.process = subprocess.Popen(
            [*SETSID, "--ctty", *args], stdin=slave, stdout=slave, stderr=slave, env=env, cwd=cwd
        )
        os.close(slave)
        self.received = bytearray()
        self.reader = threading.Thread(target=self.drain, daemon=True)
        self.reader.start()

    def drain(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self.master, 65536):
                self.received += chunk

    @property
    def output(self):
        """Everything written so far, escape sequences included."""
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def expect(self, text):
        until(lambda: text in self.output, lambda: f"{text!r} at the terminal:\n{self.output}")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def resize(self, columns, rows):
        ioctl(self.master, TIOCSWINSZ, pack("HHHH", rows, columns, 0, 0))

    def wait(self):
        """Return the exit code, once all of the output has been read."""
        until(lambda: self.process.poll() is not None, lambda: f"the command to end:\n{self.output}")
        self.reader.join(PATIENCE)
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.process.wait()
        self.reader.join(PATIENCE)
        if self.master is not None:
            os.close(self.master)
            self.master = None
