"""A gigabyte of conversations, with the lines and the fields that Claude Code writes."""

import base64
import itertools
import string
import time
from datetime import datetime, timezone

from support import new_id
from support.claude import compact

USAGE_DETAILS = {
    "output_tokens_details": {"thinking_tokens": 0},
    "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
    "service_tier": "standard",
    "iterations": [],
    "speed": "standard",
}
MODEL = "claude-sonnet-4-20250514"


class Corpus:
    """Its text has words of every frequency, as a language does, and its sizes are log-normal."""

    def __init__(self, chance):
        self.chance = chance
        self.words = [
            "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)
        ]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, 5001)))
        lines = (" ".join(chance.choices(self.words, cum_weights=weights, k=9)) for _ in range(30_000))
        self.prose = "\n".join(lines)

    def text(self, typical):
        size = min(int(typical * self.chance.lognormvariate(0, 1.2)) + 20, 500_000)
        start = self.chance.randrange(len(self.prose) - size)
        return self.prose[start : start + size]

    def write(self, path, cwd, size, opening=""):
        """Write turns of up to 30 tool calls until the file has `size` bytes."""
        path.parent.mkdir(parents=True, exist_ok=True)
        stamp = datetime.fromtimestamp(time.time() - self.chance.uniform(0, 30 * 86400), timezone.utc)
        common = {
            "timestamp": stamp.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "userType": "external",
            "entrypoint": "cli",
            "cwd": str(cwd),
            "sessionId": path.stem,
            "version": "2.1.358",
            "gitBranch": "main",
        }
        parent = None
        with path.open("w") as file:
            while file.tell() < size:
                for line in self.turn(opening):
                    head = {"parentUuid": parent, "isSidechain": False}
                    file.write(compact({**head, **line, "uuid": (parent := new_id()), **common}) + "\n")
                file.write(
                    compact({"type": "ai-title", "aiTitle": "Some work", "sessionId": path.stem}) + "\n"
                )
                opening = ""

    def turn(self, opening):
        request = {"role": "user", "content": opening + self.text(100)}
        yield {"type": "user", "message": request, "origin": {"kind": "human"}}
        for _ in range(self.chance.randrange(31)):
            call, output = f"toolu_{self.chance.randbytes(12).hex()}", self.text(1500)
            signature = base64.b64encode(self.chance.randbytes(400)).decode()
            blocks = [
                {"type": "thinking", "thinking": self.text(200), "signature": signature},
                {"type": "text", "text": self.text(60)},
            ]
            use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": self.text(150)}}
            yield from self.message([block for block in blocks if self.chance.random() < 0.5] + [use])
            result = {
                "role": "user",
                "content": [{"tool_use_id": call, "type": "tool_result", "content": output}],
            }
            yield {"type": "user", "message": result, "toolUseResult": {"stdout": output, "stderr": ""}}
        yield from self.message([{"type": "text", "text": self.text(400)}])

    def message(self, blocks):
        kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
        usage = {**{kind: self.chance.randrange(1, 9999) for kind in kinds}, **USAGE_DETAILS}
        written = usage["cache_creation_input_tokens"]
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": written}
        name = self.chance.randbytes(12).hex()
        stop = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        for block in blocks:
            message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": MODEL}
            message.update(content=[block], stop_reason=stop, usage=usage)
            yield {"message": message, "requestId": f"req_{name}", "type": "assistant"}
