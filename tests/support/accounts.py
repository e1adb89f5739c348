"""A second Claude Code account, and sessions that must be found under either."""

import json
import shutil

from .basics import until


def second_account(world, name="second account"):
    """Copy the world's account, with what it trusts so far, and return the variable that chooses the copy."""
    directory = world.home / name
    directory.mkdir()
    shutil.copy(world.claude_dir / "settings.json", directory)
    shutil.copy(world.trust_file, directory)
    return {"CLAUDE_CONFIG_DIR": str(directory)}


def say(world, slug, text, **options):
    """Send a message through ccs, and return the reply."""
    return world.ccs("send", slug, "--wait", "--json", "--", text, **options).ok().json["reply"]


def sleep(world, slug, **options):
    """Put one session to sleep."""

    def is_asleep():
        items = world.ccs("reap", "--idle", "1ms", "--json", **options).ok().json["items"]
        client = world.rpc(env=options.get("env"))
        client.call("reap.apply", items=[item for item in items if item["slug"] == slug])
        return world.ls()[slug]["status"] == "asleep"

    until(is_asleep, lambda: world.ccs("reap", "--idle", "1ms").out)


def record(world, session_id):
    """Return the third field of a conversation's launch record."""
    lines = (world.config_dir / "launched").read_text().splitlines()
    [line] = [line for line in lines if line.startswith(session_id)]
    return json.loads(line.split("\t")[2])
