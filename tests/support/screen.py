"""A full-screen program, read off a real terminal."""

import re
import shlex

from .basics import until


class Screen:
    """An 80x24 terminal that runs a command outside tmux, as far as the command can tell."""

    def __init__(self, world, command="ccs top"):
        self.world = world
        script = f"unset TMUX TMUX_PANE; {command}; echo exit=$?; stty -a | grep -o '.icanon'; exec cat"
        self.pane = world.start_pane("terminal", f"sh -c {shlex.quote(script)}")
        # tmux 3.2 keeps a row of a detached session for the status line.
        self.resize(80, 24)

    @property
    def lines(self):
        return self.world.tmux("capture-pane", "-p", "-t", self.pane).splitlines()

    def until(self, condition):
        return until(condition, lambda: "another screen than:\n" + "\n".join(self.lines))

    def expect(self, pattern):
        return self.until(lambda: re.search(pattern, "\n".join(self.lines), re.MULTILINE))

    def expect_rows(self, *rows):
        """Wait for exactly these slugs, with `>` before the selected one."""

        def shown():
            found = (re.match(r"([> ]) (\S+)  +[a-z]+  .* (-|\d+M)$", line) for line in self.lines)
            return tuple(match[1].strip() + match[2] for match in found if match)

        self.until(lambda: shown() == rows)

    def keys(self, *keys):
        self.world.keys(self.pane, *keys)

    def resize(self, columns, rows):
        self.world.tmux("resize-window", "-t", self.pane, "-x", columns, "-y", rows)
