"""Uses a client as tests/support/clients.py tells it to, one order on each line."""

import asyncio
import functools
import json
import re
import sys
import threading

from ccs_client import AsyncClient, CcsConnectionError, CcsError, Client


def keywords(params):
    return {
        re.sub("[A-Z]", lambda found: "_" + found[0].lower(), key): value for key, value in params.items()
    }


is_async = sys.argv[1] == "asyncio"
client = (AsyncClient if is_async else Client)(**keywords(json.loads(sys.argv[2])))
loop = asyncio.new_event_loop()
watches = {}
printing = threading.Lock()


def obey(order_id, method, params):
    if method in ("watch", "follow"):
        watches[order_id] = getattr(client, method)(**keywords(params))
        return order_id
    if method == "next":
        return finish((anext if is_async else next)(watches[params["watch"]], None))
    if method == "break":
        return finish(getattr(watches[params["watch"]], "aclose" if is_async else "close")())
    return finish(functools.reduce(getattr, method.split("."), client)(**keywords(params)))


def finish(begun):
    async def wait():
        return await begun

    return asyncio.run_coroutine_threadsafe(wait(), loop).result() if is_async else begun


def answer(order):
    try:
        outcome = {"result": obey(order["id"], order["method"], order["params"])}
    except CcsError as error:
        data = {**vars(error), "isConnectionError": isinstance(error, CcsConnectionError)}
        outcome = {"error": {"code": 0, "message": str(error), "data": data}}
    with printing:
        print(json.dumps({"id": order["id"], **outcome}), flush=True)


threading.Thread(target=loop.run_forever, daemon=True).start()
for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)]).start()
