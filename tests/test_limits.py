"""Each stated limit, at its edge and just past it, with ccs and ccsd under a cap on memory and CPU time."""

import json
import os
import re
from pathlib import Path

import pytest

from support import BIN_DIR, RpcError, new_id, until
from support.claude import compact
from support.processes import peak_resident_mib

KIB, MIB = 1 << 10, 1 << 20
TEXT_BYTES, LABEL_BYTES, FILE_BYTES, TRANSCRIPT_LINE_BYTES = 128_000, 64 * KIB, 256 * MIB, 64 * MIB
CPU_SECONDS = 60
# Each call under way has a thread, whose stack counts against the cap though little of it is used.
STACKS_MIB = 3072


def cap(world, mib=128):
    """Run every later `ccs` under the caps, which the server that it starts inherits."""
    # Threads' stacks count as data, and there are more of them where there are more cores.
    memory = (mib + 4 * os.cpu_count()) * MIB
    prlimit = ["prlimit", f"--data={memory}", f"--cpu={CPU_SECONDS}", "--core=0", BIN_DIR / "ccs"]
    world.ccs = lambda *args, **options: world.run(*prlimit, *args, **options)
    world.configure(CCS_SERVER_IDLE_MS=600_000)
    world.kill_server()
    world.ls()
    (server,) = world.processes("ccsd")
    assert re.search(rf"Max data size +{memory} ", Path(f"/proc/{server}/limits").read_text())
    return server


@pytest.fixture
def capped(world):
    server = cap(world)
    yield world
    assert world.processes("ccsd") == [server], "the server died"


def text_of(size):
    return "語" * (size // 3) + "x" * (size % 3)


def test_a_prompt(capped):
    longest, too_long = text_of(TEXT_BYTES), text_of(TEXT_BYTES + 1)
    for source in (["--", too_long], ["--prompt-file", capped.write("long", too_long)]):
        capped.ccs("new", "--tmp", *source).fails(2, TEXT_BYTES)
    capped.ccs("new", "--tmp", "--prompt-file", "/dev/zero").fails(2, TEXT_BYTES)
    assert capped.ls() == {} and not list(capped.scratch.glob("*"))

    # These take the most room once they are quoted for JSON and for a shell.
    prompts = [longest, "x" + "\x01" * (TEXT_BYTES - 1), "'" * TEXT_BYTES]
    for count, prompt in enumerate(prompts, 1):
        capped.new("--tmp", "--", prompt)
        until(lambda count=count: len(capped.messages()) == count)
    assert capped.messages() == prompts


@pytest.mark.parametrize("ending", ["\r\n", "\r"], ids=["crlf", "cr"])
def test_a_prompt_file_is_measured_as_it_is_sent(capped, ending):
    prompt = "a" + "\n" * (TEXT_BYTES - 2) + "z"
    saved = "\ufeff" + f"{prompt}\n".replace("\n", ending)
    capped.new("--tmp", "--prompt-file", "-", input=saved)
    assert until(capped.messages) == [prompt]


def test_a_message(capped):
    capped.new(capped.repo("api"))
    capped.ccs("send", "api", text_of(TEXT_BYTES + 1)).fails(2, TEXT_BYTES)
    with pytest.raises(RpcError, match=str(TEXT_BYTES)):
        capped.rpc().call("send", slug="api", text=text_of(TEXT_BYTES + 1))
    assert (
        capped.ccs("send", "api", "--wait", text_of(TEXT_BYTES)).ok().out == f"echo: {text_of(TEXT_BYTES)}\n"
    )
    assert capped.messages() == [text_of(TEXT_BYTES)]


# ccs stores the last three in six bytes each.
@pytest.mark.parametrize("character", ["x", "$", "'", "é"])
def test_labels(capped, character):
    value = character * ((LABEL_BYTES - len('{"kk":""}')) // len(character.encode()))
    value += "x" * (LABEL_BYTES - len(compact({"kk": value}).encode()))
    repo = capped.repo("api")
    capped.ccs("new", repo, "--label", f"kk={value}x").fails(2, LABEL_BYTES)
    assert capped.ls() == {}
    capped.new(repo, "--label", f"kk={value}")
    assert capped.ls()["api"]["labels"] == {"kk": value}


def request(number, method="ls", **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def test_a_line_on_the_socket(capped):
    client = capped.rpc()
    client.send(json.dumps(request(1)).ljust(MIB))
    assert client.receive()["result"] == {"sessions": []}
    client.send(json.dumps(request(2)).ljust(MIB + 1))
    refusal = client.receive()
    assert (refusal["id"], refusal["error"]["code"]) == (None, -32600)
    # The smallest values make the largest tree.
    client.send(compact({**request(3), "params": {"labels": [0] * (MIB // 2 - 50)}}))
    assert client.receive()["error"]["code"] == -32602
    assert client.call("ls") == {"sessions": []}


def test_a_batch(world):
    server = cap(world, mib=STACKS_MIB)
    client = world.rpc(cwd=world.directory("here"))
    calls = [request(number, "resolve", target=".") for number in range(1025)]
    client.send(calls)
    refusal = client.receive()
    assert (refusal["id"], refusal["error"]["code"]) == (None, -32600)
    client.send(calls[:1024])
    slugs = {answer["id"]: answer["result"]["slug"] for answer in client.receive()}
    assert slugs == dict.fromkeys(range(1024), "here")
    assert peak_resident_mib(server) < 128


def test_calls_under_way(world):
    server = cap(world, mib=STACKS_MIB)
    world.new(world.repo("api"), "--", f"HOLD {world.root / 'go'}")
    world.wait_status("api", "busy")
    client = world.rpc()
    waits = [client.start("wait", slugs=["api"]) for _ in range(255)]
    assert client.call("ls")["sessions"][0]["status"] == "busy"
    waits.append(client.start("wait", slugs=["api"]))
    held_back = client.start("ls")
    assert world.ls()["api"]["status"] == "busy"
    world.write(world.root / "go")
    assert client.finish(held_back)["sessions"][0]["status"] == "idle"
    assert {client.finish(call)["sessions"][0]["outcome"] for call in waits} == {"done"}
    assert peak_resident_mib(server) < 128


def pad(path, size):
    """Lengthen a file with NUL bytes, which take no room on the disk."""
    os.truncate(path, size)


def test_the_config_file(world):
    cap(world, mib=384)
    path = world.write("big", "CCS_PREFIX=big/\n#")
    for size, prefix in [(FILE_BYTES, "big/"), (FILE_BYTES + 1, "cc/"), (1 << 40, "cc/")]:
        pad(path, size)
        result = world.ccs("config", "--json", env={"CCS_CONFIG_FILE": path}).ok()
        assert result.json["settings"]["CCS_PREFIX"]["value"] == prefix
        assert ("256 MiB" in result.err) == (size > FILE_BYTES)


def test_a_config_file_that_is_all_mistakes(capped):
    path = capped.write("big", "x\n" * 2_000_000 + "CCS_PREFIX=big/")
    result = capped.ccs("config", "--json", env={"CCS_CONFIG_FILE": path}).ok()
    assert result.json["settings"]["CCS_PREFIX"]["value"] == "big/"
    assert len(result.err.splitlines()) == 50


def test_the_trust_store(world):
    cap(world, mib=640)
    repo = world.repo("api")
    opening = compact({"projects": {str(repo): {"hasTrustDialogAccepted": True}}, "history": ""})[
        :-2
    ].encode()
    world.trust_file.write_bytes(opening.ljust(FILE_BYTES - 2, b"x") + b'"}')
    before = world.trust_file.stat()
    world.ccs("trust", repo).ok()
    # One more entry would make a file that ccs cannot read again.
    world.ccs("trust", world.repo("web")).fails(1, "256 MiB", "~/.claude.json")
    assert (world.trust_file.stat().st_ino, world.trust_file.stat().st_size) == (before.st_ino, FILE_BYTES)

    pad(world.trust_file, FILE_BYTES + 1)
    world.ccs("trust", repo).fails(1, "256 MiB", "~/.claude.json")
    assert world.trust_file.stat().st_size == FILE_BYTES + 1


def test_the_launch_record(world):
    cap(world, mib=384)
    repo = world.repo("api")
    session_id = world.write_transcript(repo, "hello")
    path = world.write(world.config_dir / "launched", f"{session_id}\t{repo}\n")
    pad(path, FILE_BYTES)
    assert session_id in world.ccs("restore", "--json").ok().out
    pad(path, FILE_BYTES + 1)
    world.ccs("restore", "--json").fails(1, "256 MiB", path.name)
    assert "256 MiB" in world.ccs("new", repo).err
    assert path.stat().st_size == FILE_BYTES + 1


def append(world, session, *items):
    """Add to a session's transcript, and return its row. A number is a broken line of so many bytes."""
    path = world.transcript_path(session["path"], session["sessionId"])
    for item in items:
        if isinstance(item, int):
            pad(path, path.stat().st_size + item - 1)
            item = b"\n"
        world.write_transcript(session["path"], item, session_id=session["sessionId"])
    return world.ls("-l")[session["slug"]]


def test_a_line_of_a_transcript(world):
    cap(world, mib=256)
    session = world.new(world.repo("api"))

    def with_image(text, size):
        content = [{"type": "text", "text": text}, {"type": "image", "data": ""}]
        opening, closing = compact({"type": "user", "message": {"content": content}}).encode().split(b'""')
        return (opening + b'"').ljust(size - len(closing) - 1, b"x") + b'"' + closing + b"\n"

    lines = [with_image("fits", TRANSCRIPT_LINE_BYTES), with_image("too long", TRANSCRIPT_LINE_BYTES + 1)]
    assert append(world, session, "first", *lines)["request"] == "fits"
    assert [turn["prompt"] for turn in world.ccs("read", "api", "--json").ok().json["turns"]] == ["fits"]


def test_a_transcript_that_is_larger_than_memory(capped):
    session = capped.new(capped.repo("api"))
    assert append(capped, session, "first", 1 << 38, "second", "third", 2 * MIB)["request"] == "third"
    assert "echo: third" in capped.ccs("read", "api").ok().out


def test_a_huge_line_that_is_written_during_a_turn(world):
    cap(world, mib=192)
    session = world.new(world.repo("api"))
    message = f"HOLD {world.root / 'go'}"
    client = world.rpc()
    sent = client.start("send", slug="api", text=message, wait=True)
    until(lambda: world.requests(session["sessionId"]))
    append(world, session, 4 * TRANSCRIPT_LINE_BYTES)
    world.write(world.root / "go")
    assert client.finish(sent)["reply"] == f"echo: {message}"


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (2 * MIB, MIB - 2 * KIB, True),
        (2 * MIB, MIB + 2 * KIB, False),
        (62 * KIB, 2 * MIB, True),
        (64 * KIB, 2 * MIB, False),
    ],
)
def test_where_a_title_is_sought(capped, before, after, found):
    session = capped.new(capped.repo("api"))
    title = {"type": "ai-title", "aiTitle": "Herons", "sessionId": new_id()}
    row = append(capped, session, "first", before, title, after, "last")
    assert (row["request"], row["title"] == "Herons") == ("last", found)
