"""The part of a World that works its private tmux server. A `slug` may also be a pane id."""

import shlex
import subprocess

from .basics import new_id, until


def target(slug):
    return slug if slug.startswith("%") else f"=cc/{slug}:"


class Panes:
    def tmux(self, *args, check=True, **options):
        """Run tmux, and return its output."""
        result = self.run("tmux", "-u", *args, **options)
        return (result.ok() if check else result).out.rstrip("\n")

    def tmux_sessions(self):
        """Return the names of all tmux sessions, prefix included."""
        return sorted(self.tmux("list-sessions", "-F", "#{session_name}", check=False).splitlines())

    def pane(self, slug, field="pane_id"):
        """Return one tmux format variable of the session's active pane."""
        return self.tmux("display-message", "-p", "-t", target(slug), f"#{{{field}}}")

    def screen(self, slug):
        return self.tmux("capture-pane", "-p", "-J", "-t", target(slug))

    def expect(self, slug, text):
        until(lambda: text in self.screen(slug), lambda: f"{text!r} in the pane:\n{self.screen(slug)}")

    def keys(self, slug, *keys):
        self.tmux("send-keys", "-t", target(slug), *keys)

    def type(self, slug, text):
        """Paste a line and press Enter, as a person would."""
        buffer = new_id()
        self.tmux("load-buffer", "-b", buffer, "-", input=text)
        self.tmux("paste-buffer", "-d", "-p", "-b", buffer, "-t", target(slug))
        self.keys(slug, "Enter")

    def start_pane(self, name, command, cwd=None, env=None):
        """Start the tmux session `name` (no prefix is added), and return its pane id."""
        args = ["new-session", "-d", "-P", "-F", "#{pane_id}", "-s", name, command]
        return self.tmux(*args, cwd=cwd, env=env)

    def shell_session(self, slug, path, *args, session_id=None, resume=False, prefix="cc/", wait=True):
        """Start a session as the shell version of ccs did, and return its conversation's id."""
        session_id = session_id or new_id()
        flag = "--resume" if resume else "--session-id"
        command = f"claude {flag} '{session_id}' {shlex.join(args)}; exec $SHELL"
        self.start_pane(prefix + slug, command, cwd=path)
        if wait:
            self.wait_status(session_id)
        return session_id

    def viewer(self, slug, control=False):
        """Attach a terminal or a control-mode client, and return a function that detaches it."""

        def clients():
            return self.tmux("list-clients", "-F", "#{client_pid}", check=False).split()

        args = ["attach-session", "-t", target(slug)]
        if control:
            process = self.spawn("tmux", "-C", *args, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        else:
            process = self.terminal("tmux", *args).process
        until(lambda: str(process.pid) in clients(), "the viewer to attach")

        def detach():
            process.terminate()
            until(lambda: str(process.pid) not in clients(), "the viewer to leave")

        return detach
