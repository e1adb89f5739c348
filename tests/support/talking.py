"""What the tests of send, wait, read and watch share."""

import json

from .basics import until

QUESTION = (
    'TOOL AskUserQuestion {"questions":[{"question":"Which?","header":"Pick","multiSelect":false,'
    '"options":[{"label":"A","description":"a"},{"label":"B","description":"b"}]}]}'
)


def start(world, name="api", *args):
    """Start a session in a new repository, and return the result of `new`."""
    return world.new(world.repo(name), *args)


def settle(world, **settings):
    """Write the user's settings for Claude Code."""
    world.write(".claude/settings.json", json.dumps({"permissions": {"defaultMode": "default"}, **settings}))


def bind(world, keys):
    """Write the user's key bindings for the input box."""
    world.write(".claude/keybindings.json", json.dumps({"bindings": [{"context": "Chat", "bindings": keys}]}))


def hooks(event, command):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def prompt_hook(world, command):
    settle(world, **hooks("UserPromptSubmit", command))


def put_to_sleep(world, slug="api"):
    def reap():
        return world.ccs("reap", "--idle", "1s", "--yes").ok().out

    until(lambda: reap() and world.ls()[slug]["status"] == "asleep", reap)


def hold(world, slug, then=""):
    """Start a turn that lasts until the returned function is called."""
    release = world.root / f"release-{slug}"
    world.type(slug, f"HOLD {release} {then}".strip())
    world.wait_status(slug, "busy")
    return release.touch


def begin(world, method, **params):
    """Start a call, and return a function that gives its result once the server has had a first look."""
    mark = world.root / f"looked-{len(list(world.root.glob('looked-*')))}"
    mark.touch()
    client = world.rpc(env={"CCS_FAILPOINT": f"{method}-looked:{mark}"})
    call = client.start(method, **params)
    until(mark.with_suffix(".reached").exists, f"{method} to look at the session")
    return lambda: client.finish(call)
