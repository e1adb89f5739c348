"""gc: sessions, scratch directories, the report, and what an apply believes of its items."""

import json
import shutil

import pytest

from support import alive, parallel, until
from support.gc import act, apply, collect, empty_scratch, killed_at, merged_worktree, plan

CLOSED = {
    "type": "system",
    "subtype": "informational",
    "content": "Remote Control disconnected: the session was ended or archived",
}


def stopped(world, target):
    session = world.new(target)
    world.talk(session["slug"], "hello")
    world.exit(session["slug"])
    until(lambda: plan(world)[session["slug"]]["action"] == "remove", "the shell to settle")
    return session


def closed(world, name):
    session = world.new(world.directory(name))
    world.talk(name, "hello")
    world.write_transcript(session["path"], CLOSED, session_id=session["sessionId"])
    return session


def dismissed(world):
    path = world.config_dir / "dismissed"
    return path.read_text() if path.exists() else ""


def sleep(world, slug):
    until(lambda: world.ccs("reap", "--idle", "1ms", "--yes") and world.ls()[slug]["status"] == "asleep")


def test_nothing_to_do(world):
    assert world.ccs("gc").ok().out == "Nothing to remove.\n"
    assert world.ccs("gc", "--yes", "--json").ok().json == {"items": []}


def test_of_three_stopped_worktrees_only_the_merged_one_goes(world):
    repo = world.repo("api")
    world.remote(repo)
    for branch in ("done", "edited", "detached"):
        stopped(world, f"api@{branch}")
    done, edited, detached = (repo / ".worktrees" / name for name in ("done", "edited", "detached"))
    world.commit(done, {"feature": "x"})
    world.git(done, "push", "-q", "-u", "origin", "done")
    world.git(repo, "merge", "-q", "done")
    world.write(edited / "README.md", "mine")
    world.git(detached, "checkout", "-q", "--detach")
    commit = world.commit(detached, {"only": "here"})

    kept, removed = world.ccs("gc").ok().out.split("Remove:\n")
    assert "worktree ~/ghq/github.com/acme/api/.worktrees/edited\n    README.md has uncommitted" in kept
    assert "commit, stash or discard" in kept and "HEAD is detached" in kept
    assert ".worktrees/done" in removed and "claude --resume" in removed
    assert removed.endswith("`ccs gc --yes` would remove 4 and keep 2.\n")
    assert done.exists() and len(world.ls()) == 3

    assert world.ccs("gc", "-y").ok().out.endswith("Removed 4 and kept 2.\n")
    assert not done.exists() and not world.git(repo, "branch", "--list", "done")
    assert (edited / "README.md").read_text() == "mine"
    assert world.git(detached, "rev-parse", "HEAD") == commit
    assert world.ls() == {} and dismissed(world) == ""


def test_what_was_written_since_the_plan_stays(world):
    worktree, scratch = merged_worktree(world, world.repo("api"), "a"), empty_scratch(world)
    items = list(plan(world).values())
    assert [item["action"] for item in items] == ["remove", "remove"]
    files = [world.write(directory / "new", "mine") for directory in (worktree, scratch)]
    world.kill_server()
    assert [item["outcome"] for item in apply(world, items)] == ["kept", "kept"]
    assert [file.read_text() for file in files] == ["mine", "mine"]


def test_a_session_started_since_the_plan_keeps_its_place(world):
    worktree, scratch = merged_worktree(world, world.repo("api"), "a"), empty_scratch(world)
    session = stopped(world, world.directory("web"))
    items = list(plan(world).values())
    world.new(worktree)
    world.new(scratch)
    world.new(session["path"], "--session-id", session["sessionId"])
    assert [item["outcome"] for item in apply(world, items)] == ["kept"] * 3
    assert [row["status"] for row in world.ls().values()] == ["idle"] * 3
    assert worktree.exists() and scratch.exists()
    assert plan(world) == {}


def test_an_apply_takes_any_subset(world):
    repo = world.repo("api")
    first, second = (merged_worktree(world, repo, name) for name in "ab")
    items = plan(world)
    report = apply(world, [items[first], {**items[second], "action": "keep"}, items[first]])
    assert [item["outcome"] for item in report] == ["done", "kept", "kept"]
    assert not first.exists() and second.exists()


def test_made_up_and_edited_items_remove_nothing(world):
    repo, unknown = world.repo("api"), world.repo(world.home / "unknown")
    finished, dirty = (merged_worktree(world, repo, name) for name in ("finished", "dirty"))
    world.write(dirty / "new", "mine")
    foreign, elsewhere = merged_worktree(world, unknown, "a"), world.home / "elsewhere"
    world.git(repo, "worktree", "add", "-q", "-b", "elsewhere", elsewhere)
    scratch = empty_scratch(world)
    outside = shutil.copytree(scratch, world.home / "outside" / scratch.name)
    link = world.scratch / "link"
    link.symlink_to(outside)
    live = world.new(world.directory("web"))
    items = plan(world)

    def at(item, path, **more):
        return {**item, "id": f"{item['kind']}:{path}", "path": str(path), "action": "remove", **more}

    def in_repo(path, repo=repo):
        return at(items[finished], path, repo=str(repo), head=world.git(path, "rev-parse", "HEAD"))

    session = {"kind": "session", "id": "session:web", "slug": "web", "sessionId": live["sessionId"]}
    forged = [
        *(in_repo(path) for path in (dirty, repo, elsewhere, foreign, finished / "..")),
        in_repo(foreign, unknown),
        {**items[finished], "head": "0" * 40},
        {**items[finished], "id": items[dirty]["id"]},
        *(at(items[scratch], path) for path in (outside, f"{link}/.", world.scratch, finished, scratch.name)),
        {**items[scratch], **session},
    ]
    assert [item["outcome"] for item in apply(world, forged)] == ["kept"] * len(forged)
    assert all(path.exists() for path in (finished, dirty / "new", foreign, elsewhere, outside, scratch))
    assert world.ls()["web"]["status"] == "idle"

    world.git(repo, "branch", "bystander")
    assert apply(world, [{**items[finished], "branch": "bystander"}])[0]["outcome"] == "done"
    assert world.git(repo, "branch", "--list", "bystander")


def test_only_an_empty_scratch_directory_with_its_own_mark_goes(world):
    empty, filled, broken = (empty_scratch(world) for _ in range(3))
    world.write(filled / ".hidden", "mine")
    world.write(broken / ".ccs.json", "{")
    copied, unmarked = shutil.copytree(empty, world.scratch / "c0ffee00"), world.scratch / "plain"
    unmarked.mkdir()
    live = world.new("--tmp")
    items = collect(world)
    assert {path: item["outcome"] for path, item in items.items()} == {
        empty: "done",
        **dict.fromkeys((filled, broken, copied, unmarked), "kept"),
    }
    assert items[filled]["slug"] == f"tmp-{filled.name}" and items[filled]["issuedAt"]
    assert f"ccs promote tmp-{filled.name}" in items[filled]["hint"]
    assert set(map(str, world.scratch.iterdir())) == {
        live["path"],
        *map(str, (filled, broken, copied, unmarked)),
    }


def test_a_session_closed_in_the_app_is_ended_and_dismissed(world):
    done, busy, linked, drafting = (closed(world, name) for name in ("done", "busy", "linked", "drafting"))
    world.edit_entry("busy", status="busy")
    world.edit_entry("linked", bridgeSessionId="bridge")
    world.keys("drafting", "half")
    world.expect("drafting", "half")
    pid = world.entry("done")["pid"]
    outcomes = {slug: item["outcome"] for slug, item in collect(world).items()}
    assert outcomes == {"done": "done", "busy": "kept", "drafting": "kept"}
    assert not alive(pid) and set(world.ls()) == {"busy", "linked", "drafting"}
    assert [one["sessionId"] in dismissed(world) for one in (done, busy, linked, drafting)] == [True] + [
        False
    ] * 3


def test_the_hub_is_only_reported(world):
    world.configure(CCS_HUB_HOME=world.directory("hub-home"))
    session_id = world.shell_session("renamed", world.home / "work/hub-home")
    world.talk("renamed", "hello")
    world.write_transcript(world.home / "work/hub-home", CLOSED, session_id=session_id)
    assert collect(world) == {}
    world.exit("renamed")
    item = until(lambda: "stopped" in (found := plan(world)["renamed"])["reason"] and found)
    assert "ccs hub up" in item["hint"]
    assert apply(world, [{**item, "action": "remove"}])[0]["outcome"] == "kept"
    assert world.tmux_sessions() == ["cc/renamed"]


def test_an_asleep_session_keeps_its_pane_and_its_place(world):
    repo = world.repo("api")
    sessions = [world.new("api@a"), world.new("--tmp")]
    for session in sessions:
        sleep(world, session["slug"])
    items = plan(world)
    assert "asleep" in items[repo / ".worktrees/a"]["reason"]
    report = apply(world, [{**item, "action": "remove"} for item in items.values()])
    assert [item["outcome"] for item in report] == ["kept"] * 3
    assert [world.new(one["path"])["sessionId"] for one in sessions] == [one["sessionId"] for one in sessions]


def test_an_asleep_session_that_was_closed_in_the_app_goes(world):
    session = closed(world, "web")
    sleep(world, "web")
    assert collect(world)["web"]["outcome"] == "done"
    assert world.ls() == {} and session["sessionId"] in dismissed(world)


def test_what_a_reboot_interrupted_keeps_its_place(world):
    repo = world.repo("api")
    for target in ("api@running", "api@killed", "--tmp"):
        world.talk(world.new(target)["slug"], "hello")
    world.ccs("kill", "api--killed").ok()
    world.reboot()
    items = collect(world)
    assert items.pop(repo / ".worktrees/killed")["outcome"] == "done"
    assert ["restore --last" in item["reason"] and path.exists() for path, item in items.items()] == [
        True,
        True,
    ]


def test_a_conversation_without_a_record_keeps_its_worktree_if_it_was_among_the_last(world):
    repo = world.repo("api")
    last, earlier = (merged_worktree(world, repo, name) for name in ("last", "earlier"))
    world.configure(CCS_RESTORE_BOOT_EPOCH=2_000_000)
    world.write_transcript(last, "hello", at=1_999_000)
    world.write_transcript(earlier, "hello", at=1_000_000)
    items = plan(world)
    assert "restore --last" in items[last]["reason"]
    apply(world, [{**item, "action": "remove"} for item in items.values()])
    assert last.exists() and not earlier.exists()


def test_a_crashed_claude_in_the_last_pane_does_not_pass_for_a_reboot(world):
    repo = world.repo("api")
    world.talk(world.new("api@a")["slug"], "hello")
    world.kill(world.entry("api--a")["pid"])
    until(lambda: act(world, "api--a") == "remove")
    assert collect(world)[repo / ".worktrees/a"]["outcome"] == "done"


def test_a_claude_at_a_dialog_is_spared(world):
    world.ccs("new", world.directory("web", trusted=False)).fails(1, "trust")
    assert collect(world)["web"]["outcome"] == "kept"
    assert world.ls()["web"]["status"] == "starting"


@pytest.mark.parametrize("where", ["pane", "split", "exec"])
def test_an_editor_in_a_stopped_session_lives(world, where):
    repo = world.repo("api")
    stopped(world, "api@a")
    items = list(plan(world).values())
    if where == "split":
        world.tmux("split-window", "-d", "-t", "=cc/api--a:", "-c", "/", "exec sleep 600")
    else:
        world.type("api--a", "exec sleep 600" if where == "exec" else "sleep 600")
    [editor] = until(lambda: world.processes("sleep"))
    assert [item["outcome"] for item in apply(world, items)] == ["kept", "kept"]
    assert [item["outcome"] for item in collect(world).values()] == ["kept", "kept"]
    assert alive(editor) and (repo / ".worktrees/a").exists()


def test_a_stopped_session_stays_while_it_is_viewed_or_runs_gc(world):
    stopped(world, world.directory("web"))
    detach = world.viewer("web")
    assert "attached" in collect(world)["web"]["reason"]
    detach()
    world.type("web", "ccs gc --yes")
    world.expect("web", "this command runs in it")


def test_a_process_in_a_directory_keeps_it_but_a_tmux_server_does_not(world):
    repo = world.repo("api")
    used, first = (merged_worktree(world, repo, name, {f"src/{name}": "x"}) for name in ("used", "first"))
    scratch = empty_scratch(world)
    world.tmux("new-session", "-d", "-c", "/", "exec sleep 600", cwd=first)
    pids = {
        path: world.spawn("sleep", "600", cwd=cwd).pid
        for path, cwd in ((used, used / "src"), (scratch, scratch))
    }
    items = collect(world)
    assert all(f"sleep (pid {pid})" in items[path]["reason"] and path.exists() for path, pid in pids.items())
    assert not first.exists()


def test_a_directory_with_an_outside_claude_is_not_listed(world):
    worktree = merged_worktree(world, world.repo("api"), "a", {"src/a": "x"})
    for directory in (worktree / "src", empty_scratch(world)):
        world.trust(directory)
        world.outside_claude(directory)
    assert collect(world) == {}


def test_a_repository_outside_ghq_is_known_from_the_launch_record(world):
    repo = world.repo(world.home / "work/api")
    world.trust(repo)
    slug = world.new(f"{repo}@a")["slug"]
    world.talk(slug, "hello")
    world.ccs("kill", slug).ok()
    assert collect(world)[repo / ".worktrees/a"]["outcome"] == "done"
    assert not (repo / ".worktrees").exists()


@pytest.mark.parametrize("step", ["gc-judged", "gc-noted", "gc-set-aside"])
def test_a_file_written_during_the_apply_stays(world, step):
    worktree = merged_worktree(world, world.repo("api"), "a")
    with (worktree / "a").open("a") as file, world.paused(step, "gc", "--yes"):
        file.write("mine")
        file.flush()
    assert (worktree / "a").read_text().endswith("mine")
    assert world.git(worktree, "status", "--porcelain") == " M a"


def test_a_commit_made_during_the_apply_stays(world):
    worktree = merged_worktree(world, world.repo("api"), "a")
    with world.paused("gc-judged", "gc", "--yes"):
        world.git(worktree, "checkout", "-q", "--detach")
        commit = world.commit(worktree)
    assert world.git(worktree, "rev-parse", "HEAD") == commit


def test_racing_applies_remove_each_item_once(world):
    repo = world.repo("api")
    paths = [merged_worktree(world, repo, name) for name in "abcd"] + [empty_scratch(world)]
    reports = parallel(lambda _: collect(world), range(3))
    done = [path for report in reports for path, item in report.items() if item["outcome"] == "done"]
    assert sorted([*done, *collect(world)]) == sorted(paths)
    assert not any(path.exists() for path in paths)


def test_a_process_that_enters_during_the_apply_keeps_the_worktree(world):
    worktree = merged_worktree(world, world.repo("api"), "a")
    with world.paused("gc-judged", "gc", "--yes"):
        world.spawn("sleep", "600", cwd=worktree)
    assert world.git(worktree, "status", "--porcelain") == ""


def test_a_scratch_directory_that_fills_during_the_apply_gets_its_mark_back(world):
    scratch = empty_scratch(world)
    with world.paused("scratch-unmarked", "gc", "--yes"):
        world.write(scratch / "new", "mine")
    assert sorted(path.name for path in world.scratch.rglob("*")) == [".ccs.json", scratch.name, "new"]


STEPS = [
    "gc-recorded",
    "signalled",
    "gc-pane-closed",
    "scratch-unmarked",
    "scratch-removed",
    "gc-judged",
    "replace",
    "gc-noted",
    "gc-set-aside",
    "gc-deleting",
    "gc-deleted",
    "gc-detached",
    "gc-branch-deleted",
]


@pytest.mark.parametrize("step", STEPS)
def test_a_rerun_finishes_an_apply_whose_server_was_killed(world, step):
    repo = world.repo("api", {".gitignore": "node_modules\n"})
    worktree = merged_worktree(world, repo, "a")
    dropped = world.commit(worktree, {"a": "second thoughts"})
    world.git(worktree, "reset", "-q", "--hard", "HEAD~")
    world.write(worktree / "node_modules/left/package.json", "x")
    empty_scratch(world)
    session = closed(world, "web")
    killed_at(world, step, "gc", "--yes")
    until(lambda: collect(world) == {}, lambda: f"gc to finish: {plan(world)}", timeout=20)
    assert world.ls() == {} and session["sessionId"] in dismissed(world)
    assert list(world.scratch.iterdir()) == [] and not (repo / ".worktrees").exists()
    assert world.git(repo, "branch", "--format=%(refname:short)") == "main"
    assert len(world.git(repo, "worktree", "list").splitlines()) == 1
    assert dropped in world.git(repo, "rev-list", "--walk-reflogs", "refs/ccs/removed")


def test_a_half_removed_worktree_is_finished_unless_it_was_written_in(world):
    repo = world.repo("api", {".gitignore": "target\n"})
    worktree = merged_worktree(world, repo, "a")
    world.write(worktree / "target/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    world.write(worktree / "target/program", "x")
    killed_at(world, "gc-deleting", "gc", "--yes")
    [aside] = (repo / ".worktrees").iterdir()
    for name in (".gitignore", "target/CACHEDIR.TAG"):
        (aside / name).unlink()
    late = world.write(aside / "late", "mine")
    assert str(late) in collect(world)[worktree]["reason"] and late.read_text() == "mine"
    late.unlink()
    assert collect(world)[worktree]["outcome"] == "done"
    assert not (repo / ".worktrees").exists()


def test_a_failure_shows_and_the_rest_goes_on(world):
    repo = world.repo("api")
    first, second = (merged_worktree(world, repo, name) for name in "ab")
    script = 'case "$*" in *"worktree remove"*/a) echo no way >&2; exit 1;; esac; exec git "$@"'
    result = world.ccs("gc", "--yes", "--json", env={"CCS_GIT_BIN": world.script("bad-git", script)}).fails(1)
    assert [item["outcome"] for item in result.json["items"]] == ["failed", "done"]
    assert "no way" in result.err and not second.exists()
    assert collect(world)[first]["outcome"] == "done"


def test_names_stay_text(world):
    worktree = merged_worktree(world, world.repo(world.ghq / "h/it's $x\n#(y)"), "a")
    litter = world.write(worktree / "\x1b[2J\nRemove:", "mine")
    out = world.ccs("gc").ok().out
    assert "\x1b" not in out and "\nRemove:" not in out
    litter.unlink()
    assert collect(world)[worktree]["outcome"] == "done"


def test_a_plan_too_long_for_one_line_is_applied_in_parts(world):
    for number in range(1600):
        (world.scratch / f"{number:0>240}").mkdir(parents=True)
    worktree = merged_worktree(world, world.repo("api"), "a")
    items = collect(world)
    assert len(json.dumps(list(items.values()))) > 2**20
    assert len(items) == 1601 and not worktree.exists()
