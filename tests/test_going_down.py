"""What counts as having gone down, in the set-ups that people really have."""

import shutil

import pytest

from support import BIN_DIR, new_id, until
from support.accounts import record, say, sleep
from support.processes import read


def used(world, target, *args):
    session = world.new(target, *args, "--", "remember the heron")
    world.ccs("wait", session["slug"]).ok()
    return session


def offered(world):
    return sorted(item["slug"] for item in world.ccs("restore", "--last", "--json").ok().json["ready"])


def test_what_was_not_restored_yet_outlasts_further_reboots(world):
    world.repo("api")
    slugs = [used(world, f"api@task{number}")["slug"] for number in range(4)]
    world.reboot()
    world.ccs("restore", slugs[0], "--yes").ok()
    world.reboot()
    assert offered(world) == slugs
    used(world, world.repo("web"))
    world.ccs("kill", "web").ok()
    world.reboot()
    assert offered(world) == slugs
    assert {item["action"] for item in world.ccs("gc", "--json").ok().json["items"]} == {"keep"}


@pytest.mark.parametrize("flags", ["", " --continue"])
def test_a_claude_that_was_started_by_hand_in_the_pane_comes_back(real, flags):
    real.repo("api")
    slug = used(real, "api@fix")["slug"]
    real.exit(slug)
    real.type(slug, f"claude --disallowedTools Read{flags}")
    by_hand = real.talk(slug, "by hand")
    until(
        lambda: (
            by_hand in (real.config_dir / "launched").read_text()
            and record(real, by_hand)["fate"] == "running"
        )
    )
    real.reboot()
    real.ccs("gc", "--yes").ok()
    real.ccs("restore", "--last", "--yes").ok()
    say(real, slug, "again")
    assert "by hand" in real.prompts()[-1]["history"] and "Read" not in real.prompts()[-1]["tools"]


def test_a_claude_below_one_that_was_started_by_hand_is_not_the_session(world):
    used(world, world.repo("api"))
    world.exit("api")
    world.type("api", "claude")
    by_hand = world.talk("api", "by hand")
    until(lambda: by_hand in (world.config_dir / "launched").read_text())
    nested = new_id()
    world.type("api", f"!claude -p --session-id {nested} hello; ccs new --tmp; touch {world.root}/done")
    until((world.root / "done").exists)
    assert nested not in (world.config_dir / "launched").read_text()
    assert "CLAUDE_CODE_PLUGIN_DIRS" not in world.launches()[-1]["env"]


@pytest.mark.parametrize("state", ["asleep", "running"])
def test_a_session_that_was_closed_with_tmux_did_not_go_down(world, state):
    closed = used(world, world.repo("api"))["sessionId"]
    used(world, world.repo("web"))
    if state == "asleep":
        sleep(world, "api")
        sleep(world, "web")
        world.expect("api", "press Enter")
    world.tmux("kill-session", "-t", "=cc/api")
    until(lambda: record(world, closed)["fate"] == "exited")
    world.tmux("kill-server")
    until(lambda: not world.processes("sh"))
    assert offered(world) == ["web"]


@pytest.mark.parametrize(("renamed", "noticed"), [("app", True), ("app", False), ("work", False)])
def test_a_directory_that_is_renamed_keeps_its_one_session(either, renamed, noticed):
    place = either.directory("app")
    session_id = used(either, place)["sessionId"]
    old = next(above for above in (place, *place.parents) if above.name == renamed)
    new = old.rename(old.with_name("renamed")) / place.relative_to(old)
    if noticed:
        place.mkdir()
        again = either.new(new)
        assert (again["began"], again["path"]) == ("found", str(new))
        assert say(either, "app", "still there") == "echo: still there"
        assert either.ls("-l")["app"]["request"] == "still there"
    either.reboot()
    either.ccs("restore", "--last", "--yes").ok()
    assert [(row["sessionId"], row["path"]) for row in either.ls().values()] == [(session_id, str(new))]
    say(either, "app", "which bird")
    assert "remember the heron" in either.prompts()[-1]["history"]


@pytest.mark.parametrize("then", ["repeat", "reboot"])
def test_a_first_message_outlasts_a_dialog(either, then):
    place = either.directory("app", trusted=False)
    either.ccs("new", place, "--arg=--disallowedTools=Read", "--", "the task").fails(1, "trust")
    if then == "repeat":
        either.ccs("new", place).fails(1, "trust")
    else:
        either.reboot()
    either.trust(place)
    if then == "repeat":
        assert either.new(place)["prompted"]
    else:
        either.ccs("restore", "--last", "--yes").ok()
    either.ccs("wait", "app").ok()
    assert b"--disallowedTools" in read(either.ls()["app"]["pid"], "cmdline")
    sleep(either, "app")
    say(either, "app", "again")
    assert either.messages() == ["the task", "again"]


def test_restore_fails_if_what_was_named_does_not_come_back(world):
    place = world.directory("app")
    used(world, place)
    other = world.write_transcript(place, "another")
    world.ccs("restore", "app", "--yes").ok()
    world.ccs("restore", "app", "--session-id", other, "--yes").fails(1, "another conversation")
    world.reboot()
    shutil.rmtree(place)
    world.ccs("restore", "--last", "--yes").ok()
    world.ccs("restore", "app").ok()
    assert "missing" in world.ccs("restore", "app", "--yes").fails(1).out


@pytest.mark.parametrize("pane", ["there", "gone"])
def test_a_transcript_that_holds_only_metadata_starts_afresh(either, pane):
    repo, session_id = either.repo("api"), new_id()
    either.new(repo, "--session-id", session_id)
    either.reboot() if pane == "gone" else either.kill(either.entry("api")["pid"])
    lines = [{"type": "mode", "mode": "normal"}, {"type": "permission-mode", "permissionMode": "default"}]
    either.write_transcript(repo, *lines, b'{"type":"us', session_id=session_id)
    until(lambda: all(row["status"] == "stopped" for row in either.ls().values()))
    answer = either.new(repo, "--session-id", session_id, "--", "the task")
    assert (answer["began"], answer["sessionId"]) == ("afresh", session_id)
    assert until(either.messages) == ["the task"]


def test_the_hub_restarts_every_time_under_a_plain_shell(world):
    world.export(SHELL="/bin/sh", CCS_REMOTE_CONTROL="off")
    ids = {world.ccs("hub", "restart").ok().json["sessionId"] for _ in range(40)}
    assert len(ids) == 40 and len(world.registry()) == 1


@pytest.mark.parametrize("state", ["running", "asleep"])
def test_a_session_on_another_tmux_server_is_named(world, state):
    used(world, world.repo("api"))
    if state == "asleep":
        sleep(world, "api")
    world.tmux("-L", "work", "new-session", "-d", "sleep 9999")
    work = {"TMUX": world.tmux("-L", "work", "display-message", "-p", "#{socket_path},#{pid},0")}
    result = world.ccs("new", "api", env=work).fails(1, "/default", "tmux -S")
    assert result.json["error"]["cause"] == "other-server"
    world.ccs("restore", "api", "--yes", env=work)
    assert len(world.launches()) == 1


@pytest.mark.parametrize("first_pane", ["bash", "sleep 9999"])
def test_a_session_that_was_made_again_with_plain_panes_is_restored(world, first_pane):
    session_id = used(world, world.repo("api"), "--label", "a=b")["sessionId"]
    world.reboot()
    first = world.start_pane("cc/api", first_pane)
    split = world.tmux("split-window", "-d", "-P", "-F", "#{pane_pid}", "-t", first, "bash")
    world.ccs("restore", "--last", "--yes").ok()
    assert {slug: (row["sessionId"], row["labels"]) for slug, row in world.ls().items()} == {
        "api": (session_id, {"a": "b"})
    }
    panes = world.tmux("list-panes", "-a", "-F", "#{pane_pid}").split()
    assert split in panes and len(panes) == (2 if first_pane == "bash" else 3)


def test_the_hooks_outlive_an_upgrade_through_a_link(world):
    link = world.home / "current"
    for release in ("one", "two"):
        (world.home / release).mkdir()
        for program in ("ccs", "ccsd"):
            shutil.copy(BIN_DIR / program, world.home / release)
    link.symlink_to("one")
    world.export(PATH=world.env["PATH"].replace(str(BIN_DIR), str(link)))
    world.run("ccs", "new", world.repo("before")).ok()
    world.rpc(hello=False)
    link.unlink()
    link.symlink_to("two")
    shutil.rmtree(world.home / "one")
    world.run("ccs", "new", world.repo("after")).ok()
    for slug in ("before", "after"):
        cleared = world.clear(slug)
        until(lambda cleared=cleared: cleared in (world.config_dir / "launched").read_text())


def test_after_a_reboot_ccs_points_to_restore_and_marks_a_turn_that_was_cut_off(world):
    used(world, world.repo("api"))
    lost = used(world, world.repo("web"))["sessionId"]
    world.type("api", f"HOLD {world.root}/never")
    until(lambda: len(world.messages()) == 3)
    world.reboot()
    assert "ccs restore" in world.ccs("ls").ok().out
    plan = world.ccs("restore", "--last", "--json").ok().json
    assert {item["slug"]: item.get("cutOff") for item in plan["ready"]} == {"api": True, "web": None}
    assert f"--session-id {lost}" in world.ccs("new", "web").ok().err
    assert "cut off mid-turn" in world.ccs("restore", "--last", "--yes").ok().out


def test_restore_brings_sessions_back_asleep(world):
    used(world, world.repo("api"), "--env", "A=1")
    world.reboot()
    assert "ccs restore --last --asleep --yes" in world.ccs("restore", "--last", "--asleep").ok().out
    world.ccs("restore", "--last", "--asleep", "--yes").ok()
    assert world.ls()["api"]["status"] == "asleep" and len(world.launches()) == 1
    say(world, "api", "which bird")
    assert "remember the heron" in world.prompts()[-1]["history"] and world.launches()[-1]["env"]["A"] == "1"
