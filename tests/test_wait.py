"""`wait` returns when a turn is really over, and says how it ended."""

import json
import signal
import time

from support.basics import until
from support.claude import turn
from support.talking import begin, hold, start


def outcomes(result):
    return {session["slug"]: session["outcome"] for session in result["sessions"]}


def test_new_wait_read_needs_no_pause(either):
    slug = either.new("--tmp", "--", "the task")["slug"]
    assert either.ccs("wait", slug).ok().out.split() == [slug, "done"]
    assert "echo: the task" in either.ccs("read", slug).ok().out


def test_all_or_any(world):
    for name in ("one", "two"):
        start(world, name)
    release_one, release_two = hold(world, "one"), hold(world, "two")
    both = begin(world, "wait", slugs=["one", "two"])
    first = begin(world, "wait", slugs=["one", "two"], any=True)
    release_two()
    assert outcomes(first()) == {"two": "done"}
    late = world.ccs("wait", "one", "two", "--timeout", "1s").fails(124, "one")
    assert "two" not in late.err
    release_one()
    assert outcomes(both()) == {"one": "done", "two": "done"}


def test_bad_arguments(world):
    start(world, "api-2")
    world.ccs("wait").fails(2)
    world.ccs("wait", "api-2", "api").fails(1, "api-2")
    assert outcomes(world.ccs("wait", "api-2", "api-2", "--json").ok().json) == {"api-2": "done"}


def test_a_queued_turn_is_waited_for(real):
    session = start(real)
    release = hold(real, "api")
    real.type("api", "SLEEP 1")
    until(lambda: any(line.get("operation") == "enqueue" for line in real.transcript(session["sessionId"])))
    waited = begin(real, "wait", slugs=["api"])
    release()
    assert outcomes(waited()) == {"api": "done"}
    assert real.turns(session["sessionId"]) == 2


def test_a_background_job_and_its_report_are_waited_for(real):
    session = start(real)
    fifo = f"{session['path']}/fifo"
    real.run("mkfifo", fifo).ok()
    real.type("api", "TOOL Bash " + json.dumps({"command": "cat fifo", "run_in_background": True}))
    real.wait_status("api", "shell")
    waited = begin(real, "wait", slugs=["api"])
    open(fifo, "w").close()
    assert outcomes(waited()) == {"api": "done"}
    assert real.turns(session["sessionId"]) == 2


def test_idle_is_not_believed_before_the_transcript_agrees(world):
    session = start(world)
    world.talk("api", "earlier")
    now = int(time.time() * 1000)
    world.edit_entry("api", promptedAt=now, statusUpdatedAt=now)
    waited = begin(world, "wait", slugs=["api"])
    prompt, answer, _ = turn("late", session["path"], session["sessionId"])
    failure = {**answer, "isApiErrorMessage": True}
    world.write_transcript(session["path"], prompt, failure, session_id=session["sessionId"])
    assert outcomes(waited()) == {"api": "failed"}


def test_each_ending_has_its_exit_code(either):
    start(either)
    either.ccs("send", "api", "APIERROR").ok()
    assert outcomes(either.ccs("wait", "api", "--json").fails(1, "API").json) == {"api": "failed"}
    either.ccs("send", "api", "AUTHERROR").ok()
    assert either.ccs("wait", "api", "--json").fails(5).json["sessions"][0]["waitingFor"] == "login"
    assert either.ls("-l")["api"]["waitingFor"] == "login"
    either.ccs("send", "api", "RUN touch x").ok()
    assert "permission prompt" in either.ccs("wait", "api").fails(5, "ccs attach api").out
    either.answer("api", "Escape")
    either.wait_status("api")
    assert outcomes(either.ccs("wait", "api", "--json").ok().json) == {"api": "interrupted"}


def test_a_death_ends_the_wait(world):
    for name in ("killed", "closed"):
        start(world, name)
        hold(world, name)
    waited = begin(world, "wait", slugs=["killed", "closed"])
    world.kill(world.entry("killed")["pid"])
    world.tmux("kill-session", "-t", "=cc/closed:")
    assert outcomes(waited()) == {"killed": "stopped", "closed": "stopped"}
    world.ccs("wait", "killed").fails(1, "stopped")


def test_a_start_up_dialog_needs_a_person(world):
    world.ccs("new", world.directory("api", trusted=False)).fails(1)
    assert outcomes(world.ccs("wait", "api", "--json").fails(5).json) == {"api": "waiting"}


def test_an_asleep_session_is_done_and_stays_asleep(world):
    start(world, "api", "--", "hello")
    until(lambda: world.ccs("reap", "--idle", "1s", "--yes").ok() and world.ls()["api"]["status"] == "asleep")
    assert outcomes(world.ccs("wait", "api", "--json").ok().json) == {"api": "done"}
    assert "echo: hello" in world.ccs("read", "api").ok().out
    assert world.registry() == []


def test_a_caller_that_leaves_frees_the_server(world):
    world.configure(CCS_SERVER_IDLE_MS=100)
    start(world)
    hold(world, "api")
    with world.rpc() as client:
        client.start("wait", slugs=["api"])
        client.call("ls")
    until(lambda: not world.processes("ccsd"), "the server to exit")


def test_a_session_cannot_wait_for_itself(world):
    start(world)
    world.type("api", "!ccs wait api 2>~/refusal")
    until(lambda: (file := world.home / "refusal").exists() and "for ever" in file.read_text())


def test_a_server_that_is_told_to_stop_is_no_timeout(world):
    start(world)
    hold(world, "api")
    waiting = world.paused("wait-looked", "wait", "api")
    waiting.release()
    world.kill(*world.processes("ccsd"), number=signal.SIGTERM)
    waiting.finish().fails(1, "told to stop")


def test_a_failed_turn_is_still_one_after_a_reap(world):
    start(world)
    world.ccs("send", "api", "--wait", "APIERROR").fails(1)
    world.ccs("reap", "--idle", "1ms", "--yes").ok()
    (session,) = world.ccs("wait", "api", "--json").fails(1).json["sessions"]
    assert (session["status"], session["outcome"]) == ("asleep", "failed")


def test_a_session_that_gets_more_work_while_another_is_awaited_is_awaited_too(world):
    start(world), start(world, "web")
    release = hold(world, "web")
    world.ccs("wait", "api").ok()
    finish = begin(world, "wait", slugs=["api", "web"])
    world.ccs("send", "api", "--wait", f"RUN touch {world.root}/made")
    release()
    assert [row["outcome"] for row in finish()["sessions"]] == ["waiting", "done"]
