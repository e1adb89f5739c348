"""Mock Messages API on loopback: mock_api.py LOG. It prints its port once it listens.

The last user text picks the answer:

  (anything)          text "echo: <last user text>"
  SLEEP n             stay busy n seconds first; combines with RUN and TOOL
  HOLD <file>         stay busy until the file exists; combines with RUN and TOOL
  RUN <cmd>           Bash tool_use (rest of the line); "RUN touch x" asks for permission
  TOOL <name> <json>  any other tool_use (rest of the line)
  TWICE               alone: the echo in two blocks of text
  APIERROR            HTTP 400
  AUTHERROR           HTTP 401

Several lines with RUN or TOOL make one message with several calls.
A tool result is answered with "done". Each request adds a line to LOG: {"time", "kind", "model",
"text", "history", "results", "system", "context", "effort", "tools"}. `context` is all that the model is
told, as JSON. `kind` is "prompt", "tool_result" or "side" (titles etc.),
`history` is every user text in the request, and `results` is the tool results that it delivers.
"""

import contextlib
import json
import os
import re
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOG_LOCK = threading.Lock()
ERRORS = {
    "API": (400, "invalid_request_error", "mock failure"),
    "AUTH": (401, "authentication_error", "invalid x-api-key"),
}


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def texts_of(content):
    """Return a message's texts, leaving out the reminders Claude Code adds."""
    texts = [b["text"] for b in blocks_of(content) if b["type"] == "text"]
    return [t for t in texts if not t.startswith("<system-reminder>")]


def describe(request):
    """Return the request's line in the log."""
    users = [m["content"] for m in request.get("messages", []) if m["role"] == "user"]
    last = blocks_of(users[-1]) if users else []
    text = (texts_of(last) or [""])[-1]
    results = ["".join(texts_of(b.get("content", ""))) for b in last if b["type"] == "tool_result"]
    if not request.get("tools"):
        kind = "side"
    elif results and not text:
        kind = "tool_result"
    else:
        kind = "prompt"
    return {
        "time": time.time(),
        "kind": kind,
        "model": request.get("model"),
        "text": text,
        "history": [t for content in users for t in texts_of(content)],
        "results": results,
        "system": "\n".join(texts_of(request.get("system", ""))),
        "context": json.dumps([request.get("system"), request.get("messages")], ensure_ascii=False),
        "effort": request.get("output_config", {}).get("effort"),
        "tools": [tool.get("name") for tool in request.get("tools", [])],
    }


def tool_call(line):
    """Return the (content block, its one delta) that a line asks for, if any."""
    if m := re.search(r"\bRUN (.+)", line):
        name, args = "Bash", json.dumps({"command": m[1], "description": "Mock command"})
    elif m := re.search(r"\bTOOL (\w+) (\{.*\})", line):
        name, args = m[1], m[2]
    else:
        return None
    block = {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex, "name": name, "input": {}}
    return block, {"type": "input_json_delta", "partial_json": args}


def answer(kind, text):
    """Return [(content block, its one delta)]."""
    calls = [call for line in text.split("\n") if kind == "prompt" and (call := tool_call(line))]
    reply = {"prompt": "echo: " + text, "tool_result": "done", "side": '{"title": "Mock title"}'}
    return calls or [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply[kind]})] * (
        2 if kind == "prompt" and text == "TWICE" else 1
    )


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def start(self, status, content_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("X-Should-Retry", "false")
        self.send_header("Request-Id", "req_" + uuid.uuid4().hex)
        self.end_headers()

    def event(self, name, **data):
        self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())

    def do_GET(self):
        self.start(404)

    do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.split("?")[0] != "/v1/messages":
            return self.start(404)
        request = json.loads(body)
        entry = describe(request)
        kind, text = entry["kind"], entry["text"]
        with LOG_LOCK, open(sys.argv[1], "a") as log:
            log.write(json.dumps(entry) + "\n")
        if kind == "prompt" and (m := re.search(r"\b(API|AUTH)ERROR\b", text)):
            return self.refuse(*ERRORS[m[1]])
        with contextlib.suppress(ConnectionError):  # The turn was interrupted.
            self.reply(request, kind, text)

    def refuse(self, status, kind, message):
        self.start(status)
        self.wfile.write(json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode())

    def reply(self, request, kind, text):
        blocks = answer(kind, text)
        message = {
            "id": "msg_" + uuid.uuid4().hex,
            "type": "message",
            "role": "assistant",
            "model": request.get("model"),
            "content": [],
            "stop_reason": None,
            "usage": {
                "input_tokens": 3,
                "output_tokens": 1,
                "cache_creation_input_tokens": 50,
                "cache_creation": {"ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 0},
                "cache_read_input_tokens": 700 + len(request["messages"]),
            },
        }
        if not request.get("stream"):
            self.start(200)
            message.update(content=[{"type": "text", "text": "ok"}], stop_reason="end_turn")
            return self.wfile.write(json.dumps(message).encode())
        self.start(200, "text/event-stream")
        self.event("message_start", message=message)
        if kind == "prompt" and (m := re.search(r"\bSLEEP (\d+(?:\.\d+)?)", text)):
            end = time.monotonic() + float(m[1])
            while (left := end - time.monotonic()) > 0:
                self.event("ping")
                time.sleep(min(left, 1))
        if kind == "prompt" and (m := re.search(r"\bHOLD (\S+)", text)):
            while not os.path.exists(m[1]):
                self.event("ping")
                time.sleep(0.02)
        for index, (block, delta) in enumerate(blocks):
            self.event("content_block_start", index=index, content_block=block)
            self.event("content_block_delta", index=index, delta=delta)
            self.event("content_block_stop", index=index)
        stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
        self.event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": 20})
        self.event("message_stop")


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
