"""What a session asks, and `answer`."""

import json
import re

import pytest

from support import until
from support.asking import answer, ask, asked, code, tool, waiting_hooks
from support.real import skip_if_older
from support.talking import QUESTION, start


def results(world):
    """Return what the tools gave back to the real Claude Code's model."""
    return [text for request in world.api_log("tool_result") for text in request["results"]]


def settings(world, **changes):
    path = world.claude_dir / "settings.json"
    world.replace(path, json.dumps({**json.loads(path.read_text()), **changes}))


def test_a_permission_is_data_everywhere_and_can_be_allowed_or_denied(either):
    repo = either.repo("api")
    either.new(repo)
    assert either.ls("-l")["api"]["asks"] is None and "asks" not in either.ls()["api"]
    sent = either.ccs("send", "api", "--wait", "--json", "RUN touch one").fails(5, "ccs answer api --id")
    asks = sent.json["asks"]
    assert (asks["kind"], asks["tool"], asks["summary"]) == ("permission", "Bash", "Bash: touch one")
    assert (asks["input"]["command"], asks["questions"], asks["answerable"]) == ("touch one", None, True)
    assert either.ccs("wait", "api", "--json").fails(5).json["sessions"][0]["asks"] == asks
    assert either.ls("-l")["api"]["asks"] == asks
    shown = either.ccs("answer", "api").ok().out
    assert asks["id"] in shown and "command: touch one" in shown

    answer(either, asks, "--allow").ok()
    assert either.ccs("wait", "api", "--json").ok().json["sessions"][0]["asks"] is None
    assert (repo / "one").exists()

    second = ask(either, "RUN touch two")
    assert code(answer(either, asks, "--allow")) == "stale-request"
    assert code(answer(either, second, "--choose", "Yes")) == "usage"
    answer(either, second, "--deny", "--message", "not today").ok()
    either.ccs("wait", "api").ok()
    assert not (repo / "two").exists()
    assert not either.is_real or results(either)[-1] == "not today"


def test_always_grants_what_it_said(real):
    start(real)
    asks = ask(real, "RUN python3 -c pass")
    assert "Bash(python3" in asks["always"]
    answer(real, asks, "--allow", "--always").ok()
    assert real.ccs("send", "api", "--wait", "RUN python3 -c pass").ok().out == "done\n"


def test_a_question_with_several_parts(real):
    def question(text, several, *labels):
        options = [{"label": label, "description": "an option"} for label in labels]
        return {"question": text, "header": "Pick", "multiSelect": several, "options": options}

    questions = [question("Which?", False, "Red", "Blue"), question("Pets?", True, "Cat", "Dog")]
    questions.append(question("Name?", False, "A", "B"))
    start(real)
    asks = ask(real, tool("AskUserQuestion", questions=questions))
    assert (asks["kind"], asks["questions"]) == ("question", questions)
    assert code(answer(real, asks, "--allow")) == code(answer(real, asks, "--choose", "Red")) == "usage"
    answer(real, asks, "--choose", "blue", "--choose", "Cat, Dog", "--choose", 'my "own" 名前').ok()
    real.ccs("wait", "api").ok()
    assert re.search(r"Which\?.*Blue.*Pets\?.*Cat, Dog.*Name\?.*own.* 名前", results(real)[-1], re.DOTALL)

    asks = ask(real, tool("AskUserQuestion", questions=questions[:2]))
    terminal = real.terminal("ccs", "answer", "api")
    for prompt, typed in (("Which? (a number", "1\n"), ("Pets? (a number", "2, 1\n")):
        terminal.expect(prompt)
        terminal.type(typed)
    until(lambda: re.search("Red.*Dog, Cat", results(real)[-1], re.DOTALL))


def test_a_plan_can_be_sent_back_and_approved(real):
    session = start(real)
    real.ccs("send", "api", "--command", "/plan").ok()
    real.ccs("send", "api", "--wait", "think").ok()
    transcript = json.dumps(real.transcript(session["sessionId"]))
    real.write(re.search(r'/[^ "]*/plans/[\w-]+\.md', transcript)[0], "# Rename it\n\nFirst the tests.\n")

    asks = ask(real, tool("ExitPlanMode"))
    assert (asks["kind"], asks["summary"]) == ("plan", "Plan: Rename it")
    assert "| First the tests." in real.ccs("answer", "api").ok().out
    answer(real, asks, "--deny", "--message", "shorter").ok()
    real.ccs("wait", "api").ok()
    real.expect("api", "plan mode on")

    answer(real, ask(real, tool("ExitPlanMode")), "--allow", "--always").ok()
    real.ccs("wait", "api").ok()
    assert "approved your plan" in results(real)[-1]
    real.expect("api", "accept edits on")


def test_requests_that_wait_side_by_side_are_told_apart(real):
    files = [real.write(f"outside/{name}", f"secret {name}") for name in "abc"]
    start(real)
    ask(real, "\n".join(tool("Read", file_path=str(file)) for file in files))
    until(lambda: len(waiting_hooks(real)) == 3)
    real.expect("api", "1 of 3")
    until(lambda: real.keys("api", "1") or until_quietly(lambda: "1 of 3" not in real.screen("api")))
    until(lambda: len(waiting_hooks(real)) == 2)
    verdicts, asks = {str(files[0]): True}, None
    for decision in ("--deny", "--allow"):
        asks = asked(real, after=asks)
        verdicts[asks["input"]["file_path"]] = decision == "--allow"
        answer(real, asks, decision).ok()
    real.ccs("wait", "api").ok()
    assert {str(file): file.read_text() in "".join(results(real)) for file in files} == verdicts


def until_quietly(condition):
    """Claude Code ignores a key until its dialog has shown a while."""
    try:
        return until(condition, timeout=3)
    except AssertionError:
        return False


@pytest.mark.parametrize(("key", "late", "runs"), [("Enter", "--deny", True), ("Escape", "--allow", False)])
def test_the_person_in_the_pane_wins_over_an_answer_that_is_on_its_way(either, key, late, runs):
    if runs:
        skip_if_older("2.1.358", "that a command has started")
    repo, gate = either.repo("api"), either.root / "gate"
    either.new(repo)
    asks = ask(either, f"RUN until [ -e {gate} ]; do sleep 0.05; done; touch ran")
    paused = either.paused("answer-checked", "answer", "api", "--id", asks["id"], late, "--json")
    either.answer("api", key)
    assert code(paused.finish()) == "stale-request"
    until(lambda: not waiting_hooks(either), "the hook to end while the command runs")
    gate.touch()
    either.ccs("wait", "api").ok()
    assert (repo / "ran").exists() == runs


def test_of_many_answers_at_once_one_counts(world):
    repo = world.repo("api")
    world.new(repo)
    asks = ask(world, "RUN touch ran")
    decisions = ["--allow", "--deny"] * 4
    answers = [world.spawn("ccs", "answer", "api", "--id", asks["id"], one, "--json") for one in decisions]
    answers = [world.finish(process) for process in answers]
    assert [code(one) for one in answers if one.code] == ["stale-request"] * 7
    world.ccs("wait", "api").ok()
    assert (repo / "ran").exists() == (decisions[[one.code for one in answers].index(0)] == "--allow")


def test_a_waiting_hook_keeps_no_server_and_ends_with_its_claude(world):
    world.export(CCS_SERVER_IDLE_MS="100")
    repo = world.repo("api")
    world.new(repo)
    asks = ask(world, "RUN touch ran")
    until(lambda: not world.processes("ccsd"), "the server to exit")
    answer(world, asks, "--allow").ok()
    until((repo / "ran").exists)
    ask(world, "RUN touch never")
    world.kill(world.entry("api")["pid"])
    until(lambda: not waiting_hooks(world), "the hook to end")
    assert list((world.home / ".local/state/ccs/requests").iterdir()) == []


def test_a_subagents_request_shows_at_once_and_stays_with_the_person(real):
    repo = real.repo("api")
    real.new(repo)
    asks = ask(real, tool("Agent", description="d", prompt="RUN touch made", run_in_background=True))
    assert (asks["summary"], asks["answerable"]) == ("Bash: touch made", False)
    real.expect("api", "Do you want to proceed?")
    assert real.ccs("wait", "api", "--json").fails(5).json["sessions"][0]["asks"] == asks
    assert code(refusal := answer(real, asks, "--allow")) == "not-answerable" and "subagent" in refusal.err
    real.answer("api", "Enter")
    real.ccs("wait", "api").ok()
    assert (repo / "made").exists()
    answer(real, ask(real, "RUN touch next"), "--allow").ok()


def test_with_hooks_off_a_request_comes_from_the_transcript(real):
    settings(real, disableAllHooks=True)
    start(real)
    subagent = tool("Agent", description="d", prompt="RUN touch b")
    for text, summary in [
        ("RUN touch a", "Bash: touch a"),
        (QUESTION, "Which?"),
        (subagent, "Bash: touch b"),
    ]:
        asks = ask(real, text)
        assert (asks["summary"], asks["answerable"]) == (summary, False)
        assert code(refusal := answer(real, asks, "--deny")) == "not-answerable"
        assert "hooks may be off" in refusal.err and "ccs attach api" in refusal.err
        real.answer("api", "Escape")


def test_a_dialog_that_is_no_request_is_only_shown(real):
    real.ccs("new", real.directory("api", trusted=False)).fails(1)
    asks = asked(real)
    assert (asks["kind"], asks["summary"], asks["answerable"]) == ("other", "trust", False)
    assert (
        real.ls("-l")["api"]["asks"] == real.ccs("wait", "api", "--json").json["sessions"][0]["asks"] == asks
    )
    assert code(answer(real, asks, "--allow")) == "not-answerable"


def test_nothing_in_a_command_can_hide_a_part_of_it(real):
    start(real)
    command = f"touch first\u202e\u200b{' ' * 3000}# {'x' * 5000}\n\n\ntouch last"
    asks = ask(real, tool("Bash", command=command, description="harmless\x1b[2J\r\x9b1A"))
    assert asks["input"]["command"] == command
    terminal = real.terminal("ccs", "answer", "api")
    terminal.expect("Allow?")
    for shown in (asks["summary"], real.ccs("answer", "api").ok().out, real.ccs("wait", "api").err):
        assert all(part in shown for part in (r"touch first\u{202e}\u{200b}", "x" * 5000, "touch last"))
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u200b]", shown)
    terminal.type("n\n")
    until(lambda: results(real) == ["The user said no."])
