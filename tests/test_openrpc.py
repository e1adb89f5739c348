"""The OpenRPC document is valid, current, and true of what the server really sends."""

import json
import shutil
import sys

import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from support import BIN_DIR, REPO, RpcError, new_id, until
from support.clients import build_typescript, node

DOCUMENT = json.loads((REPO / "docs/openrpc.json").read_text())
METHODS = {method["name"]: method for method in DOCUMENT["methods"]}


def check_generated(world, repo):
    return world.run(sys.executable, "-B", repo / "clients/generate", "--check", "--ccs", BIN_DIR / "ccs")


def test_nothing_generated_is_stale(world):
    check_generated(world, REPO).ok()


def test_a_stale_file_is_named_with_the_command_that_mends_it(world):
    copy = world.root / "copy"
    for name in ("clients", "docs"):
        shutil.copytree(REPO / name, copy / name, ignore=shutil.ignore_patterns("node_modules", ".*_cache"))
    for licence in REPO.glob("LICENSE-*"):
        shutil.copy(licence, copy)
    stale = ["docs/openrpc.json", "clients/typescript/src/types.ts", "clients/python/src/ccs_client/types.py"]
    for name in stale:
        (copy / name).write_text((copy / name).read_text().replace("waitingFor", "waitingOn"))
    check_generated(world, copy).fails(1, *stale, "`python3 clients/generate`")


META_SCHEMAS = """
import { openrpcDocument } from "@open-rpc/meta-schema";
import { jsonSchema } from "@json-schema-tools/meta-schema";
console.log(JSON.stringify([openrpcDocument, jsonSchema]));
"""


def test_the_document_validates_against_the_meta_schema(world):
    openrpc, json_schema = node(world, META_SCHEMAS).ok().json
    address = json_schema["$id"].rstrip("/")
    registry = Registry().with_resources(
        (name, DRAFT7.create_resource(json_schema)) for name in (address, address + "/")
    )
    validator = Draft7Validator(openrpc, registry=registry)
    validator.validate(DOCUMENT)
    assert not validator.is_valid({**DOCUMENT, "methods": [{"name": "ls"}]})
    # The meta-schema asks nothing of what lies under `components`.
    for schema in DOCUMENT["components"]["schemas"].values():
        Draft7Validator.check_schema(schema)


def closed(schema):
    """Return a type that also refuses the fields that it does not list."""
    if "oneOf" in schema:
        return {**schema, "oneOf": [closed(variant) for variant in schema["oneOf"]]}
    return {**schema, "additionalProperties": False} if schema.get("type") == "object" else schema


COMPONENTS = {"schemas": {name: closed(schema) for name, schema in DOCUMENT["components"]["schemas"].items()}}


def validate(value, schema):
    Draft7Validator({"allOf": [schema], "components": COMPONENTS}).validate(value)


class Checked:
    """A connection that holds all that crosses it to the document."""

    def __init__(self, rpc):
        self.rpc = rpc
        self.answered = set()

    def __call__(self, method, /, **params):
        described = {param["name"]: param for param in METHODS[method]["params"]}
        assert {name for name, param in described.items() if param["required"]} <= params.keys()
        for name, value in params.items():
            validate(value, described[name]["schema"])
        try:
            result = self.rpc.call(method, **params)
        except RpcError as error:
            validate(error.data, DOCUMENT["x-error-data"])
            raise
        validate(result, METHODS[method]["result"]["schema"])
        self.answered.add(method)
        return result

    def notifications(self):
        for message in self.rpc.unclaimed:
            validate(message["params"], DOCUMENT["x-notifications"][message["method"]])
        return [message["params"].get("event", message["method"]) for message in self.rpc.unclaimed]


def test_real_results_of_every_method_validate(either):
    world = either
    # An unknown key puts `warnings` into the results.
    world.configure(CCS_REMOTE_CONTROL="off", CCS_NONSENSE=1)
    call = Checked(world.rpc(hello=False))
    call("hello", cwd=str(world.home), env=world.environment(), progress=True)
    assert call("rpc.discover") == DOCUMENT
    assert call("config")["warnings"] and call("doctor")["findings"]
    subscription = call("watch", long=True)["subscription"]

    world.repo("api")
    call("resolve", target="api@fix")
    world.write(world.ghq / "github.com/acme/api/.ccs/setup", "true").chmod(0o755)
    found = call("scripts.list", target="api")
    call("scripts.approve", repo=found["repo"], digests=[script["digest"] for script in found["scripts"]])
    session = call("new", target="api@fix", labels={"task": "1"}, sessionId=new_id(), prompt="first")
    slug = session["slug"]
    assert call("wait", slugs=[slug])["sessions"]
    assert call("send", slug=slug, text="second", wait=True)["reply"]
    call("send", slug=slug, text="SLEEP 600", id="third")
    assert call("interrupt", slug=slug)["ended"] == "turn"
    call("wait", slugs=[slug], any=True)
    call("follow", slug=slug, turns=3)
    call("label", slug=slug, labels={"state": "asking"}, remove=["none"])
    asks = call("send", slug=slug, text="RUN touch x", wait=True)["asks"]
    assert call("ls", long=True)["sessions"][0]["asks"] == asks
    call("answer", slug=slug, id=asks["id"], deny=True)
    call("wait", labels={"state": "asking"})
    assert call("read", slug=slug, turns=3)["turns"] and call("read", slug=slug, screen=True)["screen"]
    call("attach", slug=slug)
    call("kill", slug=call("fork", slug=slug, tmp=True)["slug"], force=True)

    outside = world.directory("outside", trusted=False)
    call("trust", target=str(outside))
    world.outside_claude(outside, "--resume", world.write_transcript(outside, "earlier"))
    for options in ({}, {"long": True}, {"mcp": True}):
        assert len(call("ls", **options)["sessions"]) == 1
        assert len(call("agents", **options)["sessions"]) == 2
    assert call("ls", git=True)["sessions"][0]["git"]
    call("adopt", target=str(outside))
    call("promote", slug=call("new", tmp=True)["slug"], directory=str(world.home / "work/kept"))
    with pytest.raises(RpcError, match="not-found"):
        call("kill", slug="nothing")

    assert call("reap.apply", items=call("reap.plan", idleMs=1)["items"])["items"]
    call("hub.up")
    for method in ("hub.status", "hub.attach", "hub.restart", "hub.down", "hub.status"):
        call(method)

    call("kill", slug=slug)
    assert call("history", words=["second"], within="api")["conversations"]
    assert call("usage", names=[slug])["rows"]
    assert call("restore.list", names=["api@fix"])["sessions"]
    assert call("restore.apply", items=call("restore.plan", names=["api@fix"])["ready"])["restored"]
    assert call("restore.plan", names=["api@fix"])["alive"]
    call("kill", slug=slug)
    world.commit(session["path"], {"a": "a"})
    assert call("diff", name=slug)["files"]
    head = call("discard.plan", name=slug)["worktree"]["head"]
    saved = call("discard.apply", name=slug, head=head)["name"]
    assert call("gc.plan", names=[saved])["items"]
    call("discard.undo", name=saved)
    assert call("merge.plan", name=slug)["commits"] == call("merge.apply", name=slug, head=head)["commits"]
    call("kill", slug=call("new", target="api@other")["slug"])
    assert call("gc.apply", items=call("gc.plan")["items"])["items"]

    # Only a session's own claude has a reason to call this, and any other caller is passed over.
    call("hook", event="exited", sessionId=new_id())
    until(lambda: call("ls") and "gone" in call.notifications(), "follow to notice the end")
    call("unwatch", subscription=subscription)
    assert set(call.notifications()) >= {
        "snapshot",
        "added",
        "changed",
        "removed",
        "progress",
        "tool",
        "gone",
    }
    assert call.answered == METHODS.keys()


def test_a_third_party_library_can_call_the_socket(world):
    path = world.repo("api")
    world.rpc()
    answers = world.run("node", build_typescript() / "tests/jayson.js", world.socket).ok().json
    assert answers["made"]["result"]["path"] == str(path)
    assert answers["failed"]["error"]["data"]["code"] == "not-found"
    batch = {answer["id"]: answer for answer in answers["batch"]}
    assert batch["listing"]["result"]["sessions"][0]["labels"] == {"by": "jayson"}
    assert batch["unknown"]["error"]["code"] == -32601
