"""`ccs mcp`, through the official SDK's client."""

import contextlib
import functools
import json

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from .basics import BIN_DIR, PATIENCE


class Tools:
    def __init__(self, world, *args, env=None, **options):
        server = StdioServerParameters(
            command=str(BIN_DIR / "ccs"), args=["mcp", *args], env=world.environment(env), cwd=world.home
        )
        self.stack = world.cleanup.enter_context(contextlib.ExitStack())
        self.portal = self.stack.enter_context(start_blocking_portal())
        client = Client(server, read_timeout_seconds=2 * PATIENCE, **options)
        self.client = self.stack.enter_context(self.portal.wrap_async_context_manager(client))
        self.listed = {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}
        self.succeeded = set()

    def start(self, name, arguments, **options):
        """Return the call as a future."""
        return self.portal.start_task_soon(
            functools.partial(self.client.call_tool, name, arguments, **options)
        )

    def __call__(self, name, /, **arguments):
        result = self.start(name, arguments).result()
        assert not result.is_error, result.content
        self.succeeded.add(name)
        return json.loads(result.content[0].text)

    def error(self, name, /, **arguments):
        result = self.start(name, arguments).result()
        assert result.is_error, result.content
        return json.loads(result.content[0].text)["error"]
