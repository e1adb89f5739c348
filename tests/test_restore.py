"""`ccs restore`: what it finds, what it leaves alone, and what comes back."""

import json
import shutil
import signal
import time

import pytest

from support import RpcError, alive, new_id, parallel, until

DAY = 86400


def plan(world, *args, **options):
    return world.ccs("restore", "--json", *args, **options).ok().json


def restore(world, *args, **options):
    return plan(world, "--yes", *args, **options)


def ids(items):
    return {item["slug"]: item["sessionId"] for item in items}


def reasons(result):
    return {item["slug"]: item["reason"] for item in result["skipped"]}


def running(world):
    return ids(row for row in world.ls().values() if row["status"] == "idle")


def used(world, *args):
    """Start a session, talk to it, and return its JSON."""
    session = world.new(*args)
    world.talk(session["slug"], f"I am {session['slug']}")
    return session


def note(world, file, session_id, path):
    """Add a line to the launched or dismissed file, as the shell version did."""
    world.config_dir.mkdir(parents=True, exist_ok=True)
    with (world.config_dir / file).open("a") as lines:
        lines.write(f"{session_id}\t{path}\n")


def left_by_shell(world, path, *items, **options):
    session_id = world.write_transcript(path, *(items or ["hello"]), **options)
    note(world, "launched", session_id, path)
    return session_id


def dismissed(world):
    path = world.config_dir / "dismissed"
    return {line.split("\t")[0] for line in path.read_text().splitlines()} if path.exists() else set()


def put_to_sleep(world, slug):
    rpc = world.rpc()

    def reaped():
        items = [item for item in rpc.call("reap.plan", idleMs=1)["items"] if item["slug"] == slug]
        rpc.call("reap.apply", items=items)
        return world.ls()[slug]["status"] == "asleep"

    until(reaped)


def stop(world, slug):
    world.exit(slug)
    until(lambda: world.ls()[slug]["status"] == "stopped")


def test_a_reboot_loses_nothing(real):
    outside = real.repo(real.home / "work/lib")
    real.trust(outside)
    real.repo("api")
    targets = ["api", "api@fix", f"{outside}@feat/x", "--tmp", real.directory("plain")]
    targets += [real.directory("a.b"), real.directory("a_b"), real.directory("finished")]
    sessions = [used(real, target, "--label", f"n={n}") for n, target in enumerate(targets)]
    real.ccs("kill", sessions.pop()["slug"]).ok()
    real.tmux("kill-server")
    until(lambda: not real.registry())
    real.reboot()

    result = restore(real, "--last")
    assert ids(result["restored"]) == ids(sessions)
    until(lambda: running(real) == ids(sessions), real.ls)
    assert result["failed"] == result["skipped"] == []
    rows = real.ls()
    for n, session in enumerate(sessions):
        slug = session["slug"]
        assert (rows[slug]["path"], rows[slug]["labels"]) == (session["path"], {"n": str(n)})
        real.talk(slug, "who are you")
        assert real.prompts()[-1]["history"] == [f"I am {slug}", "who are you"]
    before = real.registry()
    assert restore(real, "--last")["restored"] == restore(real)["restored"] == []
    assert [entry["pid"] for entry in real.registry()] == [entry["pid"] for entry in before]


@pytest.mark.parametrize("kill_tmux", [False, True])
def test_the_conversation_after_clear_comes_back(either, kill_tmux):
    used(either, either.repo("api"), "--label", "k=v")
    later = either.clear("api")
    either.talk("api", "second")
    stop(either, "api")
    if kill_tmux:
        either.reboot()
    assert plan(either, "--last")["ready"] == []
    assert ids(restore(either)["restored"]) == {"api": later}
    until(lambda: running(either) == {"api": later}, either.ls)
    assert either.ls()["api"]["labels"] == {"k": "v"}


def test_a_power_cut_after_a_quiet_day(world):
    sessions = [used(world, world.repo(name), "--label", f"name={name}") for name in ("api", "web", "dozing")]
    unused = world.new(world.repo("unused"), "--label", "name=unused", "--model", "haiku")
    put_to_sleep(world, "dozing")
    for days, session in zip((1, 30, 2), sessions, strict=True):
        world.write_transcript(session["path"], session_id=session["sessionId"], at=time.time() - days * DAY)
    world.power_cut()

    assert "ccs restore --last --yes" in world.ccs("restore").ok().out
    assert ids(restore(world, "--last")["restored"]) == ids([*sessions, unused])
    rows = world.ls()
    assert {slug: row["status"] for slug, row in rows.items() if row["status"] != "idle"} == {
        "dozing": "asleep"
    }
    assert all(row["labels"] == {"name": slug} for slug, row in rows.items())
    assert "haiku" in [launch for launch in world.launches() if launch["cwd"] == unused["path"]][-1]["argv"]
    assert restore(world)["restored"] == []
    assert ids(restore(world, "dozing")["restored"]) == {"dozing": sessions[2]["sessionId"]}
    assert running(world) == ids([*sessions, unused])


def test_last_takes_in_what_an_earlier_reboot_left(world):
    old = used(world, world.repo("old"))
    world.write_transcript(world.worktree(world.repo("other"), "x"), "by hand", at=1_000_000)
    world.reboot()
    recent = used(world, world.repo("recent"))
    world.reboot()
    assert ids(restore(world, "--last")["restored"]) == ids([old, recent])
    assert restore(world, "--last")["restored"] == []


def test_a_claude_that_is_still_leaving_is_waited_for(world):
    # This one is registered, and does not notice that its terminal has gone.
    world.script("claude", "[ $1 = auth ] && exit; trap '' HUP; exec sleep 600")
    starting = world.spawn("ccs", "new", path := world.repo("api"), "--session-id", session_id := new_id())
    pid = until(lambda: world.processes("sleep"))[0]
    world.write_entry(pid, path, sessionId=session_id)
    session = world.finish(starting).ok().json
    world.write_transcript(path, "hello", session_id=session_id)
    world.kill(int(world.pane("api", "pid")))
    planning = world.paused("restore-waiting", "restore", "--last", "--json")
    world.kill(pid)
    assert ids(planning.finish().ok().json["ready"]) == ids([session])


def test_slugs_stay_with_their_directories(world):
    sessions = [used(world, world.directory(f"{owner}/api")) for owner in "cba"]
    world.reboot()
    assert ids(plan(world, sessions[1]["slug"])["ready"]) == ids([sessions[1]])
    assert ids(restore(world, "--last")["restored"]) == ids(sessions) == running(world)


def test_what_runs_in_a_pane_or_a_split_lives(world):
    for name in ("pane", "split"):
        used(world, world.repo(name))
        stop(world, name)
    world.type("pane", "sleep 600")
    world.tmux("split-window", "-t", "=cc/split:", "exec sleep 600")
    editors = until(lambda: len(found := world.processes("sleep")) == 2 and found)
    item = {"slug": "pane", "path": world.ls()["pane"]["path"], "sessionId": world.ls()["pane"]["sessionId"]}

    result = restore(world)
    assert list(ids(result["restored"])) == ["split"]
    assert "sleep is running" in reasons(result)["pane"]
    result = world.rpc().call(
        "restore.apply", items=[{**item, "tmux": "cc/pane", "title": "", "named": True}]
    )
    assert "sleep is running" in reasons(result)["pane"]
    assert all(map(alive, editors))


def test_every_source_in_order(world):
    repo = world.repo("api")
    stopped = world.shell_session("stopped", world.directory("stopped"))
    world.talk("stopped", "hello")
    stop(world, "stopped")
    world.write_transcript(world.home / "work/stopped", session_id=stopped, at=time.time() - 90 * DAY)
    title = {"type": "custom-title", "customTitle": "named"}
    expected = [
        ("stopped", stopped),
        ("tmp-0a1b2c3d", world.write_transcript(world.scratch / "0a1b2c3d", "hello")),
        ("api--feat-x", world.write_transcript(world.worktree(repo, "feat/x"), "hello")),
        ("api", left_by_shell(world, repo, "hello", {"type": "ai-title", "aiTitle": "A title"})),
        ("named", world.write_transcript(world.repo("named"), title, "hello")),
        ("plain", left_by_shell(world, world.directory("plain"))),
    ]
    world.write_transcript(world.repo("by-hand"), "hello")
    world.write_transcript(world.repo("misnamed"), title, "hello")
    world.write_transcript(world.write(world.scratch / "unmarked/file").parent, "hello")
    world.write_transcript(world.scratch / "0a1b2c3d/below", "hello")
    left_by_shell(world, world.write(".cc-hub/CLAUDE.md").parent)
    note(world, "dismissed", left_by_shell(world, world.repo("done")), world.ghq / "github.com/acme/done")

    result = plan(world, "--all")
    assert list(ids(result["ready"]).items()) == expected
    assert list(result) == ["applied", "ready", "alive", "skipped"]
    assert list(result["ready"][3])[:6] == ["slug", "path", "sessionId", "tmux", "updatedAt", "title"]
    assert result["ready"][3]["title"] == "A title"
    assert world.tmux_sessions() == ["cc/stopped"]
    assert not (world.scratch / "0a1b2c3d").exists()

    assert list(ids(restore(world)["restored"]).items()) == expected
    assert running(world) == dict(expected)
    assert json.loads((world.scratch / "0a1b2c3d/.ccs.json").read_text())["workspaceId"] == "0a1b2c3d"


def test_a_stopped_pane_of_the_shell_version_returns_to_its_directory(world):
    path = world.directory("api")
    session_id = world.shell_session("api", path)
    world.talk("api", "hello")
    stop(world, "api")
    world.tmux("set-option", "-t", "=cc/api:", "@ccs_labels", '{"k":"v"}')
    world.type("api", "cd /")
    until(lambda: world.ls()["api"]["path"] == "/")
    assert ids(restore(world)["restored"]) == {"api": session_id}
    assert (world.ls()["api"]["path"], world.ls()["api"]["labels"]) == (str(path), {"k": "v"})


def test_a_pane_that_names_no_conversation_takes_the_newest(world):
    path = world.directory("api")
    world.write_transcript(path, "older", at=time.time() - 60)
    newest = world.write_transcript(path, "newer")
    world.start_pane("cc/api", "exec sh", cwd=path)
    assert ids(restore(world)["restored"]) == running(world) == {"api": newest}


def test_filters_on_conversations_without_a_record(world):
    boot = int(time.time()) - 600
    ages = {"since-boot": -300, "last": 100, "near": 350, "far": 450, "ancient": 9 * DAY}
    for name, age in ages.items():
        left_by_shell(world, world.repo(name), at=boot - age)
    world.export(CCS_RESTORE_BOOT_EPOCH=str(boot))

    def ready(*args, **options):
        return set(ids(plan(world, *args, **options)["ready"]))

    assert ready() == ready("--since", "2h") == set(ages) - {"ancient"}
    assert ready("--all") == ready("--since", "10d") == ready(env={"CCS_RESTORE_MAX_AGE": 0}) == set(ages)
    assert ready("--since", "10m") == {"since-boot"}
    assert ready("--last") == {"last", "near"}
    assert ready("--last", env={"CCS_RESTORE_LAST_WINDOW": 0}) == {"last"}
    assert "2 went down" in world.ccs("restore").ok().out
    shown = world.ccs("restore", "--since", "10m", env={"TZ": "JST-9"}).ok().out
    assert time.strftime("%Y-%m-%d %H:%M", time.gmtime(boot + 300 + 9 * 3600)) in shown
    assert shown.endswith("ccs restore --since 10m --yes\n")

    assert set(ids(restore(world, "--last")["restored"])) == {"last", "near"}
    for slug in ("last", "near"):
        world.talk(slug, "back")
    assert ready("--last") == set()


def test_directories_that_share_a_folder_without_records(world):
    repo = world.repo("api")
    first = world.write_transcript(world.worktree(repo, "a.b"), "one", at=time.time() - 60)
    second = world.write_transcript(world.worktree(repo, "a_b"), "two")
    assert ids(restore(world)["restored"]) == {"api--a-b": first, "api--a_b": second}
    listed = plan(world, "--list", "api--a-b")
    assert [one["sessionId"] for one in listed[0]["conversations"]] == [first]


def test_what_is_skipped_or_alive_and_why(world):
    world.new(world.repo("unused"))
    stop(world, "unused")
    left_by_shell(world, world.home / "work/gone")
    elsewhere = {"type": "system", "cwd": "/elsewhere"}
    world.write_transcript(world.scratch / "0000aaaa", "hello", elsewhere)
    left_by_shell(world, world.repo("foreign"), elsewhere)
    wandered = left_by_shell(world, world.repo("wandered"), "hello", elsewhere, b'{"cwd": "/torn')
    notice = "Remote Control disconnected: the session was ended or archived"
    closing = {"type": "system", "subtype": "informational", "content": notice}
    closed = left_by_shell(world, world.repo("closed"), "hello", closing)
    left_by_shell(world, taken := world.directory("taken"))
    outside = world.outside_claude(taken)

    result = restore(world)
    assert ids(result["restored"]) == {"wandered": wandered}
    assert ids(result["alive"]) == {"taken": outside["sessionId"]}
    words = {
        "unused": "transcript",
        "gone": "missing",
        "tmp-0000aaaa": "moved",
        "foreign": "never",
        "closed": "app",
    }
    assert {slug: words[slug] in reason for slug, reason in reasons(result).items()} == dict.fromkeys(
        words, True
    )
    assert (
        ids(plan(world, "closed")["ready"]) == ids(restore(world, "--all")["restored"]) == {"closed": closed}
    )


def test_a_deleted_transcript_is_not_papered_over(world):
    session = used(world, world.repo("api"))
    put_to_sleep(world, "api")
    world.reboot()
    shutil.rmtree(world.claude_dir / "projects")
    assert session["sessionId"] in reasons(restore(world, "--last"))["api"]
    assert world.ls() == {}


def test_a_conversation_follows_cd(real):
    second = real.directory("second")
    session = used(real, real.directory("first"))
    real.type("first", f"/cd {second}")
    until(lambda: real.transcript_path(second, session["sessionId"]).exists(), lambda: real.screen("first"))
    real.talk("first", "moved")
    real.reboot()
    restore(real, "--last")
    assert [(row["path"], row["sessionId"]) for row in real.ls().values()] == [
        (str(second), session["sessionId"])
    ]


def change_directory(real, slug, place):
    """The place must have been trusted before claude started, or it may ask."""
    real.type(slug, f"/cd {place}")
    until(lambda: real.entry(slug)["cwd"] == str(place), lambda: real.screen(slug))
    until(lambda: "❯\xa0/cd" not in real.screen(slug), lambda: real.screen(slug))
    real.ccs("send", slug, "--wait", "moved").ok()


def test_gc_spares_the_worktree_that_a_conversation_changed_to_before_its_first_message(real):
    repo = real.repo("api")
    real.trust(worktree := real.worktree(repo, "fix"))
    real.new(repo)
    change_directory(real, "api", worktree)
    real.reboot()
    real.ccs("gc", "--yes").ok()
    restore(real, "--last")
    assert [row["path"] for row in real.ls().values()] == [str(worktree)]


def test_a_claude_that_was_cut_off_wakes_in_the_directory_that_it_changed_to(real):
    second = real.directory("second")
    used(real, real.directory("first"))
    change_directory(real, "first", second)
    real.kill(real.entry("first")["pid"], number=signal.SIGTERM)
    until(lambda: real.ls()["first"]["status"] == "stopped")
    real.ccs("send", "first", "--wait", "again").ok()
    assert real.ls()["first"]["path"] == str(second)


def test_of_two_that_went_down_in_one_directory_the_other_is_reported(real):
    sessions = [used(real, place) for place in [real.directory("first"), real.directory("second")]]
    change_directory(real, "first", sessions[1]["path"])
    real.reboot()
    planned = plan(real, "--last")
    ([ready], [skipped]) = planned["ready"], planned["skipped"]
    (other,) = {session["sessionId"] for session in sessions} - {ready["sessionId"]}
    assert f"--session-id {other}" in skipped["reason"]


def test_a_dismissed_conversation_that_was_taken_up_with_resume_comes_back(world):
    old = used(world, place := world.repo("api"))["sessionId"]
    world.ccs("kill", "api").ok()
    world.new(place)
    world.type("api", f"/resume {old}")
    until(lambda: world.entry("api")["sessionId"] == old)
    world.talk("api", "more")
    until(lambda: old not in (world.config_dir / "dismissed").read_text(), "the hook to have run")
    world.reboot()
    assert ids(plan(world, "--last")["ready"]) == {"api": old}


def test_a_promoted_conversation_belongs_to_its_new_place(world):
    session = used(world, "--tmp")
    world.trust(place := world.home / "kept")
    world.ccs("promote", session["slug"], place).ok()
    stop(world, "kept")
    world.reboot()
    assert ids(restore(world, "--all")["restored"]) == {"kept": session["sessionId"]}
    assert list(world.scratch.iterdir()) == []


def test_a_newer_conversation_that_ccs_missed_is_named(world):
    world.standin(no_hooks=True)
    first = used(world, world.repo("api"), "--label", "k=v")
    later = world.clear("api")
    world.talk("api", "second")
    left_by_shell(world, web := world.repo("web"), at=time.time() - 60)
    by_hand = world.write_transcript(web, "by hand")
    world.reboot()
    result = world.ccs("restore", "--json").ok()
    assert ids(result.json["ready"]) == ids([first])
    assert later in result.err
    assert by_hand in result.err
    assert ids(restore(world, "api", "--session-id", later.upper())["restored"]) == {"api": later}
    assert world.ls()["api"]["labels"] == {"k": "v"}


def test_names(world):
    world.repo("api")
    sessions = [used(world, target) for target in ("api@feat/x", "--tmp", world.directory("plain"))]
    for session in sessions:
        world.ccs("kill", session["slug"]).ok()
    shutil.rmtree(sessions[1]["path"])
    assert plan(world, "--all")["ready"] == []
    assert ids(plan(world, "api@feat/x", "api--feat-x", "~/work/plain")["ready"]) == ids(sessions[::2])
    world.ccs("restore", "plain", "api", "--yes").fails(1, "no conversation")
    world.ccs("restore", "nowhere").fails(1, "nowhere")
    world.ccs("restore", "hub").fails(1, "ccs hub up")
    assert "missing" in reasons(plan(world, "plain", "--session-id", new_id()))["plain"]
    refused = world.ccs(
        "restore", "plain", "--session-id", sessions[0]["sessionId"], "--yes", "--json"
    ).fails(1)
    assert "belongs to" in reasons(refused.json)["plain"]

    assert ids(restore(world, *ids(sessions))["restored"]) == ids(sessions) == running(world)
    assert dismissed(world) == set()
    assert ids(restore(world, *ids(sessions))["alive"]) == ids(sessions)


def test_list(world):
    assert plan(world, "--list") == []
    repo = world.repo("api")
    older = world.write_transcript(repo, "one", {"type": "ai-title", "aiTitle": "\x1b[2JOld"}, at=1000)
    newer = left_by_shell(world, repo, at=(now := int(time.time())))
    conversations = [
        {"sessionId": newer, "updatedAt": now, "title": ""},
        {"sessionId": older, "updatedAt": 1000, "title": "\x1b[2JOld"},
    ]
    assert plan(world, "--list", "--yes") == [
        {"slug": "api", "path": str(repo), "conversations": conversations}
    ]
    shown = world.ccs("restore", "api", "--list").ok().out
    assert older in shown
    assert "\x1b" not in shown
    assert world.ls() == {}


def test_bad_arguments(world):
    bad = [
        "--pick",
        "--pick --yes",
        "--pick --json",
        "--last --since 1h",
        "--last api",
        "--since 1h api",
        "tmp",
    ]
    bad += [
        "--since=",
        "--since 0s",
        "--since 5",
        "--since 1w",
        f"--session-id {new_id()}",
        "api --session-id x",
    ]
    for args in [*bad, f"api web --session-id {new_id()}"]:
        assert world.ccs("restore", *args.split()).fails(2).out == "" or "--json" in args


@pytest.mark.parametrize(
    ("answer", "code", "chosen", "left"),
    [
        ("1,3\n", 0, "ac", "b"),
        ("2-3\n", 0, "bc", "a"),
        ("ALL\n", 0, "abc", ""),
        ("none\n", 0, "", "abc"),
        ("\n", 0, "", ""),
        ("\x04", 0, "", ""),
        ("1 4\n", 2, "", ""),
    ],
)
def test_the_picker(world, answer, code, chosen, left):
    found = {name: left_by_shell(world, world.directory(name), f"request of {name}") for name in "abc"}
    terminal = world.terminal("ccs", "restore", "--pick")
    terminal.expect("Restore which")
    assert "request of b" in terminal.output
    terminal.type(answer)
    assert terminal.wait() == code
    assert running(world) == {name: found[name] for name in chosen}
    assert dismissed(world) == {found[name] for name in left}


def test_apply_looks_again(world):
    paths = {name: world.directory(name) for name in ("started", "dismissed", "removed", "fine")}
    found = {name: left_by_shell(world, path) for name, path in paths.items()}
    items = world.rpc().call("restore.plan")["ready"]
    world.kill_server()
    started = world.new(paths["started"])
    note(world, "dismissed", found["dismissed"], paths["dismissed"])
    paths["removed"].rmdir()

    rpc = world.rpc()
    result = rpc.call("restore.apply", items=items + items[-1:])
    assert ids(result["restored"]) == {"fine": found["fine"]}
    assert ids(result["alive"]) == {"started": started["sessionId"], "fine": found["fine"]}
    assert set(reasons(result)) == {"dismissed", "removed"}
    for change in ({"sessionId": "../x"}, {"path": "work/fine"}, {"slug": "a:b"}):
        with pytest.raises(RpcError) as refusal:
            rpc.call("restore.apply", items=[{**items[0], **change}])
        assert refusal.value.code == "usage"


def test_a_failed_launch_is_listed_and_can_be_repeated(world):
    good, bad = (used(world, world.repo(name)) for name in ("good", "bad"))
    world.reboot()
    world.standin(bad["path"], exit_at_start="out of luck")
    result = world.ccs("restore", "--last", "--yes", "--json").fails(1, "bad", "out of luck").json
    assert ids(result["restored"]) == ids([good])
    assert [(item["slug"], item["tmux"]) for item in result["failed"]] == [("bad", "cc/bad")]
    world.standin(bad["path"])
    assert ids(restore(world, "--last")["restored"]) == ids([bad])


def test_trust_and_then_the_same_command(world):
    session_id = left_by_shell(world, path := world.directory("api", trusted=False))
    world.ccs("restore", "--yes").fails(1, "ccs trust")
    world.ccs("trust", path).ok()
    assert ids(restore(world)["restored"]) == running(world) == {"api": session_id}


STEPS = ["replace", "restore-noted", "restore-judged", "restore-recreated"]
STEPS += ["launch-prepared", "launch-started", "restore-started"]


@pytest.mark.parametrize("step", STEPS)
def test_a_killed_server_loses_nothing(world, step):
    sessions = [
        used(world, target, "--label", "k=v") for target in (world.repo("api"), "--tmp", world.repo("z"))
    ]
    put_to_sleep(world, "z")
    world.reboot()
    shutil.rmtree(sessions[1]["path"])
    restoring = world.paused(step, "restore", "--last", "--yes")
    world.kill_server()
    # The sessions have inherited the failpoint, and their hooks must not stop the next server.
    restoring.finish().fails(1)

    # The second round shows that the first also left the record whole.
    for _ in range(2):
        assert restore(world, "--last")["failed"] == []
        until(lambda: running(world) == ids(sessions[:2]), world.ls)
        rows = world.ls()
        assert ids(rows.values()) == ids(sessions)
        assert rows["z"]["status"] == "asleep"
        assert all(row["labels"] == {"k": "v"} for row in rows.values())
        assert len(world.registry()) == 2
        world.reboot()


def test_labels_that_a_cut_off_launch_never_set_are_put_back(world):
    session = used(world, world.repo("api"), "--label", "k=v")
    world.reboot()
    world.shell_session("api", session["path"], session_id=session["sessionId"], resume=True)
    assert ids(restore(world, "--last")["alive"]) == ids([session])
    assert world.ls()["api"]["labels"] == {"k": "v"}


def test_launches_do_not_wait_for_each_other(world):
    found = {f"s{n}": left_by_shell(world, world.directory(f"s{n}")) for n in range(24)}
    world.standin(register_when=(gate := world.root / "gate"))
    process = world.spawn("ccs", "restore", "--yes", "--json")
    until(lambda: len(world.launches()) == 24)
    gate.touch()
    assert ids(world.finish(process).ok().json["restored"]) == found
    until(lambda: running(world) == found, lambda: f"all to be idle: {world.ls()}")


@pytest.mark.parametrize("before", ["reboot", "stopped", "asleep", "outside"])
def test_races_never_give_a_conversation_to_two(world, before):
    path = world.directory("api")
    if before == "outside":
        session_id = world.write_transcript(path, "hello")
        world.outside_claude(path, "--resume", session_id)
    else:
        session_id = used(world, path)["sessionId"]
        {"reboot": lambda *_: world.reboot(), "stopped": stop, "asleep": put_to_sleep}[before](world, "api")
    commands = [
        ["restore", "--yes"],
        ["restore", path, "--yes"],
        ["restore", path, "--session-id", session_id, "--yes"],
        ["adopt", path],
        ["new", path, "--session-id", session_id],
        ["send", "api", "hello"],
    ]
    # Half go through a second server, so that only the file locks stand between them.
    servers = [{}, {"CCS_SOCKET": world.root / "run/other/ccsd.sock"}]
    parallel(
        lambda job: world.ccs(*job[0], env=job[1]), [(args, env) for args in commands for env in servers]
    )
    assert len(world.launches()) == 2
    assert [entry["sessionId"] for entry in world.registry()] == [session_id]
    assert list(world.ls()) == ["api"]


def test_last_looks_past_a_server_that_ended_with_its_last_session(world):
    world.new(world.repo("api"))
    interrupted = world.talk("api", "hello")
    world.reboot()
    world.new(world.repo("web"))
    world.talk("web", "a quick question")
    tmux = int(world.pane("web", "pid"))
    world.ccs("kill", "web").ok()
    until(lambda: not alive(tmux))
    assert ids(plan(world, "--last")["ready"]) == {"api": interrupted}
