"""A ccs command that is held at a failpoint."""

from .basics import new_id, until


class Paused:
    """As a context manager, it holds the command for the length of the block, and the command must then succeed."""

    def __init__(self, world, step, args, env):
        self.world, self.gate = world, world.root / new_id()
        self.process = world.spawn("ccs", *args, env={**(env or {}), "CCS_FAILPOINT": f"{step}:{self.gate}"})
        until(self.gate.with_suffix(".reached").exists, f"ccs to reach {step}")

    def release(self):
        self.gate.touch()

    def finish(self):
        """Let the command go on, and return its Result."""
        self.release()
        return self.world.finish(self.process)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.finish().ok()
