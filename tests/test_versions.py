"""Today's clients, while a server of an earlier release still runs."""

import pytest

from support.clients import node, python
from support.earlier import earlier_release

SCRIPTS = {
    "typescript": """
import { Client } from "ccs-client";
for (const _ of [1, 2]) await new Client().ls();
""",
    "python": """
from ccs_client import Client
for _ in (1, 2):
    with Client() as client:
        client.ls()
""",
    "asyncio": """
import asyncio
from ccs_client import AsyncClient
async def main():
    async with AsyncClient() as client:
        await client.ls()
asyncio.run(main())
""",
}


def start_earlier_server(world):
    world.run(earlier_release() / "ccs", "ls", env={"CCS_SERVER_IDLE_MS": 3_600_000}).ok()


@pytest.mark.parametrize("language", SCRIPTS)
def test_a_client_shows_the_mismatch_once(world, language):
    run = node if language == "typescript" else python
    start_earlier_server(world)
    assert run(world, SCRIPTS[language]).ok().err.count("the running server is version 0.1.0+237a277") == 1
    world.kill_server()
    assert run(world, SCRIPTS[language]).ok().err == ""
