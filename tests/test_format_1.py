"""What the first release stored and started works on. samples/format-1 holds files that it wrote."""

import json
from pathlib import Path

from support import REPO, until
from support.accounts import record, say, second_account, sleep
from support.earlier import earlier_release

SAMPLES = REPO / "tests/samples/format-1"


def lay_out(world):
    """Put the samples in the world's home with a transcript for each record, and return the ids by slug."""
    for name in ("api", "web", "docs", "done"):
        world.repo(name)
    account = second_account(world, "work-account")
    for file in (file for file in SAMPLES.rglob("*") if file.is_file()):
        name = f".{file.relative_to(SAMPLES)}".replace("dot-", ".").removesuffix(".txt")
        world.write(name, file.read_text().replace("@ROOT@", str(world.root)))
    ids = {}
    for line in (world.config_dir / "launched").read_text().splitlines():
        session_id, path, fields = line.split("\t")
        ids[json.loads(fields)["slug"]] = world.write_transcript(path, "earlier", session_id=session_id)
        if "projects" in json.loads(fields):
            folder = world.transcript_path(path, session_id).parent
            Path(json.loads(fields)["projects"]).mkdir()
            folder.rename(Path(json.loads(fields)["projects"]) / folder.name)
    return ids, account


def test_its_records_come_back_after_a_reboot(world):
    ids, account = lay_out(world)
    [scratch] = [slug for slug in ids if slug.startswith("tmp-")]
    world.ccs("restore", "--last", "--yes").ok()
    rows = world.ls()
    states = {"api": "idle", "docs": "idle", scratch: "idle", "web": "asleep"}
    assert {slug: (row["status"], row["sessionId"]) for slug, row in rows.items()} == {
        slug: (state, ids[slug]) for slug, state in states.items()
    }
    assert rows["api"]["labels"] == {"task": "7"} and record(world, ids["api"])["keepAwake"]
    launches = {Path(launch["cwd"]).name: launch for launch in world.launches()}
    assert "haiku" in launches["api"]["argv"]
    assert launches["docs"]["env"]["CLAUDE_CONFIG_DIR"] == account["CLAUDE_CONFIG_DIR"]
    assert say(world, "web", "again") == "echo: again"
    world.ccs("promote", scratch, "kept").ok()


def test_its_hub_files_are_kept(world):
    ids, _ = lay_out(world)
    own = [world.home / ".cc-hub" / name for name in ("CLAUDE.md", ".claude/settings.json")]
    before = [file.read_text() for file in own]
    hub = world.ccs("hub", "restart", "--resume", env={"CCS_REMOTE_CONTROL": "off"}).ok().json
    assert hub["sessionId"] == ids["hub"] and [file.read_text() for file in own] == before


def test_its_running_and_sleeping_sessions_keep_their_variables(world):
    def earlier(*args):
        world.run(earlier_release() / "ccs", *args, env={"DB": "prod"}).ok()

    for slug in ("asleep", "awake"):
        earlier("new", world.repo(slug), "--model", "opus", "--label", "a=b", "--", "hello")
        earlier("wait", slug)
        if slug == "asleep":
            earlier("reap", "--idle", "1ms", "--yes")
    world.kill_server()
    cleared = world.clear("awake")
    until(lambda: cleared in (world.config_dir / "launched").read_text(), "the earlier release's hook")
    world.talk("awake", "after")
    world.kill_server()
    sleep(world, "awake", env={"DB": "reaper's"})
    for slug in ("asleep", "awake"):
        assert say(world, slug, "again", env={"DB": "waker's"}) == "echo: again"
        launch = world.launches()[-1]
        assert launch["env"]["DB"] == "prod" and "opus" in launch["argv"]
        assert world.ls()[slug]["labels"] == {"a": "b"}
