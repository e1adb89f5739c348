"""Someone who switches from the shell version keeps their sessions and files, with no migration."""

import pytest

from support import new_id, until


def test_a_running_session_is_managed_like_any_other(either):
    world = either
    repo = world.repo("api")
    world.trust(repo)
    session_id = world.shell_session("api", repo)
    world.tmux("set-option", "-t", "=cc/api:", "@ccs_labels", '{"task":"1"}')
    world.talk("api", "hello")
    row = world.ls("-l")["api"]
    assert (row["status"], row["sessionId"], row["request"]) == ("idle", session_id, "hello")
    again = world.new("api", "--label", "board=x")
    assert (again["sessionId"], again["created"]) == (session_id, False)
    world.tmux("rename-session", "-t", "=cc/api", "cc/renamed")
    assert world.ls()["renamed"]["labels"] == {"task": "1", "board": "x"}
    world.ccs("kill", "renamed").ok()
    assert world.registry() == []


def test_a_stopped_pane_keeps_the_id_in_its_command(world):
    place = world.directory("app")
    session_id = world.write_transcript(place, "hello")
    note = f"not --session-id {new_id()}"
    world.shell_session("app", place, "--append-system-prompt", note, session_id=session_id, resume=True)
    world.exit("app")
    row = until(lambda: (row := world.ls()["app"])["status"] == "stopped" and row)
    assert (row["sessionId"], row["path"]) == (session_id, str(place))
    assert world.ccs("new", place).fails().json["error"]["code"] == "stale-pane"


def test_a_session_at_the_trust_dialog_is_starting(world):
    world.shell_session("app", world.directory("app", trusted=False), wait=False)
    world.expect("app", "Trust this folder")
    assert world.ls()["app"]["status"] == "starting"


def test_a_clear_that_nothing_recorded_is_not_passed_over_silently(world):
    world.shell_session("app", world.directory("app"))
    later = world.clear("app")
    world.talk("app", "the real work")
    world.exit("app")
    world.ccs("new", "work/app").fails()
    result = world.ccs("kill", "app").ok()
    assert later in result.out + result.err


def test_old_lines_survive_while_their_transcript_or_process_does(world):
    place = world.directory("old")
    kept, gone, live = world.write_transcript(place, "hello"), new_id(), world.shell_session("old", place)
    files = [world.config_dir / name for name in ("launched", "dismissed")]
    for path in files:
        world.write(path, "".join(f"{session_id}\t{place}\n" for session_id in (kept, gone, live)))
    session = world.new(world.repo("api"))
    world.talk("api", "hello")
    world.ccs("kill", "api").ok()
    for path in files:
        lines = sorted(line.split("\t")[:2] for line in path.read_text().splitlines())
        assert lines == sorted(
            [[kept, str(place)], [live, str(place)], [session["sessionId"], session["path"]]]
        )


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_stopped_pane_wakes_where_its_conversation_was_and_not_where_its_shell_is(world, is_recorded):
    place, other = world.directory("app"), world.directory("other")
    session_id = world.shell_session("app", place)
    world.talk("app", "hello")
    if is_recorded:
        world.write(world.config_dir / "launched", f"{session_id}\t{place}\n")
    world.exit("app")
    until(lambda: world.ls()["app"]["status"] == "stopped")
    world.keys("app", f"cd {other}", "Enter")
    until(lambda: world.ls()["app"]["path"] == str(other))
    world.ccs("send", "app", "again").ok()
    assert world.entry(session_id)["cwd"] == str(place)
