"""What the tests of requests share."""

import json

from .basics import until


def tool(name, **arguments):
    """Return the words that make the mock call a tool. Its own keywords in the arguments wait for a subagent."""
    return f"TOOL {name} {json.dumps(arguments)}".replace("RUN ", "\\u0052UN ")


def asked(world, slug="api", after=None):
    """Wait until the session asks something, other than the request `after`, and return that."""

    def new_request():
        asks = world.ccs("read", slug, "--json").ok().json["asks"]
        return asks if asks and (not after or asks["id"] != after["id"]) else None

    return until(new_request, lambda: f"a request:\n{world.screen(slug)}")


def ask(world, text, slug="api"):
    """Send a message that makes the session ask something, and return that."""
    world.ccs("send", slug, "--", text).ok()
    return asked(world, slug)


def answer(world, asks, *decision, slug="api", **options):
    return world.ccs("answer", slug, "--id", asks["id"], *decision, "--json", **options)


def code(result):
    """Return the code of a command that failed with --json."""
    assert result.code != 0, result.out
    return result.json["error"]["code"]


def waiting_hooks(world):
    return world.processes("ccs")
