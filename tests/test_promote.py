"""promote: a scratch session becomes a permanent one."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from support import need, parallel, until
from support.gc import collect, killed_at
from support.mac import linux_only

NOTE = "KEEP-RESULTS-HERE"


def scratch_session(world, talk=True):
    world.configure(CCS_SCRATCH_NOTE=NOTE)
    session = world.new("--tmp", "--label", "task=7")
    if talk:
        world.talk(session["slug"], "first")
    world.write(Path(session["path"]) / "result", "mine")
    return session


def assert_promoted(world, session, place):
    [row] = world.ls().values()
    assert (row["slug"], row["path"], row["status"]) == (place.name, str(place), "idle")
    assert (row["sessionId"], row["labels"]) == (session["sessionId"], {"task": "7"})
    assert [path.name for path in place.iterdir()] == ["result"] and (place / "result").read_text() == "mine"
    assert list(world.scratch.iterdir()) == []
    assert list(world.claude_dir.glob("projects/*/*.jsonl")) == [Path(row["transcript"])]


def test_the_conversation_goes_on_in_the_new_place_and_survives_a_reboot(real):
    session, place = scratch_session(real), real.home / "work/new/parser"
    assert NOTE in json.dumps(real.prompts()[-1])
    result = real.ccs("promote", session["slug"], "work/new/parser", "--json").ok().json
    assert (result["slug"], result["sessionId"]) == ("parser", session["sessionId"])
    assert_promoted(real, session, place)
    assert "echo: first" in real.ccs("read", "parser").ok().out

    # Nothing has been said there yet, so no line of the transcript names the new place.
    for message in ("second", "third"):
        real.reboot()
        assert [one["path"] for one in real.ccs("restore", "--all", "--json").ok().json["ready"]] == [
            str(place)
        ]
        real.ccs("restore", "--last", "--yes").ok()
        assert_promoted(real, session, place)
        real.talk("parser", message)
        assert "first" in json.dumps(real.prompts()[-1]["history"])
        assert NOTE not in json.dumps(real.prompts()[-1])
    assert real.requests(session["sessionId"]) == ["first", "second", "third"]


def test_the_scratch_note_never_comes_back(real):
    session = scratch_session(real)
    assert NOTE in json.dumps(real.prompts()[-1])
    real.ccs("promote", session["slug"], "parser").ok()
    for message in ("second", "third"):
        real.talk("parser", message)
        assert NOTE not in json.dumps(real.prompts()[-1])
        real.exit("parser")
        real.new(real.home / "parser", "--session-id", session["sessionId"])


@pytest.mark.parametrize("state", ["asleep", "stopped", "killed", "rebooted"])
def test_a_session_that_is_not_running_is_promoted_too(world, state):
    session = scratch_session(world)
    slug = session["slug"]
    if state == "asleep":
        until(lambda: world.ccs("reap", "--idle", "1ms", "--yes") and world.ls()[slug]["status"] == "asleep")
    elif state == "stopped":
        world.exit(slug)
    elif state == "killed":
        world.ccs("kill", slug).ok()
    else:
        world.reboot()
    assert world.ccs("promote", slug, "~/parser").ok().out == f"{slug} is now parser, in ~/parser.\n"
    assert_promoted(world, session, world.home / "parser")


def test_an_unused_session_starts_again_under_its_id(either):
    session = scratch_session(either, talk=False)
    either.ccs("promote", session["slug"], "parser").ok()
    assert either.talk("parser", "hello") == session["sessionId"]


def test_earlier_conversations_splits_and_worktrees_go_along(world):
    session = scratch_session(world)
    slug, place = session["slug"], world.home / "it's #(x) $y"
    later = world.clear(slug)
    world.talk(slug, "second")
    world.worktree(world.repo(Path(session["path"])), "side")
    world.tmux("split-window", "-d", "-t", f"=cc/{slug}:", "exec sleep 600")
    editor = until(lambda: world.processes("sleep"))
    assert world.ccs("promote", slug, place, "--json").ok().json["sessionId"] == later
    assert all(world.transcript_path(place, one).exists() for one in (later, session["sessionId"]))
    assert world.processes("sleep") == editor
    assert world.git(place / ".worktrees/side", "branch", "--show-current") == "side"


@pytest.mark.parametrize("copied", [".", ".worktrees/fix"])
def test_a_copy_takes_over_no_worktree_of_its_original(world, copied):
    repo, session = world.repo("api"), scratch_session(world)
    links = [world.worktree(repo, "fix") / ".git", repo / ".git/worktrees/fix/gitdir"]
    before = [link.read_text() for link in links]
    world.run("cp", "-a", f"{repo / copied}/.", session["path"]).ok()
    world.ccs("promote", session["slug"], "kept").ok()
    assert [link.read_text() for link in links] == before


def test_worktrees_stay_linked_across_the_edge_of_the_directory(world):
    repo, session = world.repo("api"), scratch_session(world)
    scratch, kept = Path(session["path"]), world.home / "kept"
    world.git(world.repo(scratch / "clone"), "worktree", "add", "-q", world.home / "outside")
    world.git(repo, "worktree", "add", "-q", scratch / "inside")
    world.ccs("promote", session["slug"], kept).ok()
    assert str(kept / "clone") in world.git(world.home / "outside", "worktree", "list")
    assert str(kept / "inside") in world.git(repo, "worktree", "list")


def test_text_in_an_editor_or_the_stash_keeps_a_claude_from_being_ended(real):
    real.export(VISUAL=str(real.script("editor", "echo the editor is open; read -r _")))
    slug = scratch_session(real)["slug"]
    pid = real.entry(slug)["pid"]
    real.keys(slug, "-l", "half a thought")
    real.expect(slug, "half a thought")
    for key, shown in [("C-s", "stashed"), ("C-g", "the editor is open")]:
        real.keys(slug, key)
        real.expect(slug, shown)
        real.ccs("promote", slug, "kept").fails(1, "was not ended")
        assert real.ccs("reap", "--idle", "1ms", "--yes", "--json").ok().json["items"][0]["outcome"] == "kept"
    # Outside the prefix, it is a claude that the user might want adopted.
    real.tmux("rename-session", "-t", f"=cc/{slug}:", "mine")
    real.ccs("adopt", real.entry(pid)["cwd"]).fails(1, "editor")
    assert "the editor is open" in real.tmux("capture-pane", "-p", "-t", "=mine:")


def test_refusals_leave_the_session_running(world):
    session = scratch_session(world)
    slug, pid = session["slug"], world.entry(session["slug"])["pid"]
    world.new(world.directory("web"))
    (world.home / "empty").mkdir()
    (world.home / "dangling").symlink_to("nowhere")
    for target, cause in [
        ("empty", "exists already"),
        ("dangling", "exists already"),
        (".gitconfig/below", "not a directory"),
        ("missing/../x", "missing directory"),
        (f"{session['path']}/inside", "scratch"),
        (".cc-hub", "hub"),
    ]:
        world.ccs("promote", slug, target).fails(1, cause)
    world.ccs("promote", slug, "").fails(2)
    world.ccs("promote", "web", "parser").fails(1, "not a scratch session")
    for unknown in ("tmp-0", "tmp-..", "tmp-", "tmp-../work/web"):
        world.ccs("promote", unknown, "parser").fails(1, "not found")

    gate = world.root / "gate"
    world.type(slug, f"HOLD {gate}")
    world.wait_status(slug, "busy")
    world.ccs("promote", slug, "parser").fails(1, "working", "ccs wait")
    gate.touch()
    world.wait_status(slug)
    world.keys(slug, "half")
    world.expect(slug, "half")
    world.ccs("promote", slug, "parser").fails(1, "draft")
    world.outside_claude(session["path"])
    world.ccs("promote", slug, "parser").fails(1, "another claude")
    os.unlink(f"{session['path']}/.ccs.json")
    world.ccs("promote", slug, "parser").fails(1, "mark")
    assert world.entry(slug)["pid"] == pid and not (world.home / "parser").exists()


@linux_only("/dev/shm")
def test_another_file_system_is_refused(world):
    need(os.stat("/dev/shm").st_dev != world.home.stat().st_dev, "a second file system")
    session = scratch_session(world)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        world.ccs("promote", session["slug"], f"{other}/parser").fails(1, "another file system")
    assert world.ls()[session["slug"]]["status"] == "idle"


def test_an_editor_in_a_stopped_pane_lives(world):
    slug = scratch_session(world)["slug"]
    world.exit(slug)
    world.type(slug, "sleep 600")
    editor = until(lambda: world.processes("sleep"))
    world.ccs("promote", slug, "parser").fails(1, "sleep is running")
    assert world.processes("sleep") == editor


def test_of_racing_promotions_one_wins(world):
    session = scratch_session(world)
    results = parallel(lambda name: world.ccs("promote", session["slug"], name), "abcd")
    [winner] = [name for name, result in zip("abcd", results, strict=True) if result.code == 0]
    assert_promoted(world, session, world.home / winner)


STEPS = [
    "signalled",
    "promote-stopped",
    "promote-moved",
    "promote-transcript",
    "promote-recorded",
    "promote-unmarked",
    "promote-renamed",
    "launch-prepared",
    "launch-started",
]


@pytest.mark.parametrize("then", ["gc", "reboot"])
@pytest.mark.parametrize("step", STEPS)
def test_a_rerun_finishes_a_promotion_whose_server_was_killed(world, step, then):
    session = scratch_session(world)
    killed_at(world, step, "promote", session["slug"], "parser")
    if then == "gc":
        assert all(item["outcome"] == "kept" for item in collect(world).values())
    else:
        world.reboot()
    for _ in range(2):
        world.ccs("promote", session["slug"], "parser").ok()
        assert_promoted(world, session, world.home / "parser")
    assert world.requests(session["sessionId"]) == ["first"]
    assert NOTE not in str(world.launches()[-1]["argv"])


def test_a_rerun_finishes_a_promotion_although_restore_made_the_scratch_directory_anew(world):
    session = scratch_session(world)
    killed_at(world, "promote-moved", "promote", session["slug"], "parser")
    world.reboot()
    world.ccs("restore", session["slug"], "--yes").ok()
    world.ccs("promote", session["slug"], "parser").ok()
    assert_promoted(world, session, world.home / "parser")


def test_adopt_takes_a_promoted_conversation_in_its_new_place(world):
    session, place = scratch_session(world), world.home / "kept"
    world.ccs("promote", session["slug"], place).ok()
    world.ccs("kill", "kept").ok()
    world.outside_claude(place, "--resume", session["sessionId"])
    assert world.ccs("adopt", place).ok().json["sessionId"] == session["sessionId"]


def test_a_name_alone_makes_a_repository_under_ghq(world):
    session, place = scratch_session(world), world.ghq / "local/me/parser"
    arguments = ["promote", session["slug"], "--name", "parser"]
    world.ccs(*arguments, env={"USER": "me", "CCS_FAILPOINT": "promote-moved"}).fails(1)
    result = world.ccs(*arguments, "--json", env={"USER": "me"}).ok().json
    assert (result["slug"], result["path"], result["sessionId"]) == (
        "parser",
        str(place),
        session["sessionId"],
    )
    assert world.git(place, "status", "--porcelain") == "?? result"
    assert world.ccs("resolve", "parser", "--json").ok().json["path"] == str(place)

    for key, value in [("ghq.user", "them"), ("ghq.root", "~/first"), ("ghq.root", "~/last")]:
        world.git(world.home, "config", "--global", "--add", key, value)
    for root, env in [("last", {}), ("a", {"GHQ_ROOT": f"{world.home}/a:{world.home}/b"})]:
        session = world.new("--tmp")
        head = world.git(world.repo(Path(session["path"])), "rev-parse", "HEAD")
        world.ccs("promote", session["slug"], "--name", "kept", env={"USER": "me", **env}).ok()
        assert world.git(world.home / root / "local/them/kept", "rev-parse", "HEAD") == head


def test_a_name_that_will_not_do_is_refused(world):
    slug = world.new("--tmp")["slug"]
    (world.ghq / "local/me/taken").mkdir(parents=True)
    for arguments, code, words in [
        ([], 2, "--name"),
        (["somewhere", "--name", "a"], 2, "--name"),
        (["--name", "../a"], 2, "plain name"),
        (["--name", ""], 2, "plain name"),
        (["--name", "taken"], 1, "exists already"),
    ]:
        world.ccs("promote", slug, *arguments, env={"USER": "me"}).fails(code, words)
    assert world.ls()[slug]["status"] == "idle"
    login = world.run("id", "-un").ok().out.strip()
    assert world.ccs("promote", slug, "--name", "a", "--json").ok().json["path"].endswith(f"/{login}/a")


def test_a_session_that_has_ended_unused_begins_anew(world):
    session = world.new("--tmp")
    world.write(f"{session['path']}/notes")
    world.ccs("kill", session["slug"]).ok()
    promoted = world.ccs("promote", session["slug"], world.home / "kept", "--json").ok().json
    assert promoted["sessionId"] != session["sessionId"] and (world.home / "kept/notes").exists()
