"""Uses the client as tests/support/clients.py tells it to, one order on each line."""

import functools
import json
import re
import sys
import threading

from ccs_client import CcsConnectionError, CcsError, Client


def keywords(params):
    return {
        re.sub("[A-Z]", lambda found: "_" + found[0].lower(), key): value for key, value in params.items()
    }


client = Client(**keywords(json.loads(sys.argv[1])))
watches = {}
printing = threading.Lock()


def obey(order_id, method, params):
    if method == "watch":
        watches[order_id] = client.watch(**keywords(params))
        return order_id
    if method == "next":
        return next(watches[params["watch"]], None)
    if method == "break":
        return watches[params["watch"]].close()
    return functools.reduce(getattr, method.split("."), client)(**keywords(params))


def answer(order):
    try:
        outcome = {"result": obey(order["id"], order["method"], order["params"])}
    except CcsError as error:
        data = {**vars(error), "isConnectionError": isinstance(error, CcsConnectionError)}
        outcome = {"error": {"code": 0, "message": str(error), "data": data}}
    with printing:
        print(json.dumps({"id": order["id"], **outcome}), flush=True)


for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)]).start()
