"""Where each message arrived, according to Claude Code's own files."""

import json
import re
from collections import defaultdict

TOKEN = re.compile(r"msg-\d+x")


class Transcripts:
    def __init__(self, machine):
        self.machine = machine
        self.offsets = {}
        # A token, and the conversations in which it began a turn.
        self.turns = defaultdict(list)
        # A fork's transcript begins with copies of its parent's lines, which keep their ids.
        self.lines = defaultdict(set)
        self.queued = defaultdict(list)

    def read(self):
        """Take in what was added, and return the conversations whose file has shrunk, gone or doubled."""
        paths = defaultdict(list)
        for path in self.machine.in_accounts("projects/*/*.jsonl"):
            paths[path.stem].append(path)
        damaged = [conversation for conversation in self.offsets if conversation not in paths]
        for conversation, (path, *copies) in paths.items():
            offset = self.offsets.get(conversation, 0)
            if copies or path.stat().st_size < offset:
                damaged.append(conversation)
            with path.open("rb") as file:
                file.seek(offset)
                added = file.read()
            whole = added[: added.rfind(b"\n") + 1]
            self.offsets[conversation] = offset + len(whole)
            for line in filter(lambda line: b"msg-" in line, whole.splitlines()):
                self.take_in(conversation, line)
        return damaged

    def take_in(self, conversation, line):
        try:
            line = json.loads(line)
        except ValueError:
            return
        if line.get("type") == "user" and line.get("origin", {}).get("kind") == "human":
            for token in TOKEN.findall(str(line["message"]["content"])):
                self.turns[token].append(conversation)
                self.lines[token].add(line["uuid"])
        elif line.get("operation") == "enqueue":
            for token in TOKEN.findall(str(line.get("content"))):
                self.queued[token].append(conversation)

    def has(self, token, conversation):
        return conversation in self.turns.get(token, []) + self.queued.get(token, [])

    def forget(self, conversations):
        for conversation in conversations:
            self.offsets.pop(conversation, None)
