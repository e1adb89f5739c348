"""`send` delivers one message as the user's own words, or types nothing."""

import os
import random
import signal
import time

import pytest

from support.basics import parallel, until
from support.rpc import RpcError
from support.talking import QUESTION, begin, hold, prompt_hook, start


def refusal(world, text="hello", **params):
    with pytest.raises(RpcError) as caught:
        world.rpc().call("send", slug="api", text=text, **params)
    return caught.value.code


def paused_send(world, step, text):
    """Start a send that stops at `step`, and return a function that lets it finish."""
    return world.paused(step, "send", "api", "--", text).finish


def test_words_a_file_and_stdin(either):
    session = start(either)
    sent = either.ccs("send", "api", "two", "words", "--json").ok().json
    assert sent == {"slug": "api", "sessionId": session["sessionId"], "woke": False}
    assert either.requests(session["sessionId"]) == ["two words"]
    assert either.ccs("send", "api", "--file", either.write("note", "from\na file\n")).ok().out == ""
    assert either.ccs("send", "api", "--wait", "-", input="piped\n").ok().out == "echo: piped\n"
    assert either.messages() == ["two words", "from\na file", "piped"]
    assert either.tmux("list-buffers") == ""


def test_bad_input_types_nothing(world):
    start(world, "api-2")
    world.ccs("send", "api", "x").fails(1, "api-2")
    world.ccs("send", "api-2").fails(2)
    world.ccs("send", "api-2", "x", "--file", "note").fails(2)
    world.ccs("send", "api-2", "x", "--timeout", "soon").fails(2)
    world.ccs("send", "api-2", "--file", "missing").fails(1, "missing")
    world.ccs("send", "api-2", " \n").fails(2, "empty")
    world.ccs("send", "api-2", "-", input=b"\xff").fails(1, "UTF-8")
    world.ccs("send", "api-2", "-", input="あ" * 50_000).fails(2, "128000")
    world.ccs("send", "api-2", "--file", "/dev/zero").fails(2, "128000")
    assert world.ccs("send", "api-2", "--wait", "first").ok().out == "echo: first\n"
    assert world.messages() == ["first"]


def test_a_long_japanese_message_right_after_new(real):
    text = "-" + "".join(f"{n}行目、これは長い日本語の文章です。\n" for n in range(400)) + ";"
    assert len(text.encode()) > 20_000
    start(real)
    assert real.ccs("send", "api", "--wait", "--", text).ok().err == ""
    assert real.messages() == [text]


def test_any_text_arrives_whole_or_is_refused(real):
    session = start(real)
    real.write(f"{session['path']}/shot.png", "not really an image")
    ran = real.root / "ran"
    edges = ["", " ", "\n", "-", ";", "\\", "?", "#", "&", "~", "/", "/clear ", "/etc/hosts ", ":smi", "@sho"]
    edges += [f"!touch {ran} ", "[I", "'", '"', "}", "$HOME", "#{pane_id}", f"{session['path']}/shot.png"]
    middles = [
        *edges,
        "word",
        "exit",
        "日本語",
        "👨‍👩‍👧",
        "❤️",
        "\n\n\n",
        "長" * 699,
        "😀" * 500,
        "line\n" * 70,
    ]
    rng = random.Random(3)
    texts = [edge + rng.choice(middles) + "x" + edge for edge in edges]
    texts += ["".join(rng.choices(middles, k=rng.randint(1, 8))) for _ in range(25)]
    texts += ["exit", " quit\n", ":q", "?", ("語 " * 49 + "end\n") * 640]
    assert len(texts[-1].encode()) == 128_000

    client, expected = real.rpc(), []
    for text in texts:
        try:
            sent = client.call("send", slug="api", text=text, wait=True)
        except RpcError as error:
            assert error.code in ("looks-like-command", "usage"), (text, error)
            assert text.strip()[:1] in ("", "/") or text.strip() in ("exit", "quit", ":q")
        else:
            assert ("warnings" in sent) == text.startswith("!"), (text, sent["warnings"])
            expected.append(" " * text.startswith("!") + text.rstrip())
        assert real.messages() == expected
    assert len(expected) > 40
    assert not ran.exists()
    assert real.entry("api")["sessionId"] == session["sessionId"]


def test_changes_to_the_text_are_reported(real):
    start(real)
    real.ccs("send", "api", "--wait", "a\tb\r\n\x1b[201~\x1b[31mc\u202e").fails(
        0, "tabs", "line ends", "control"
    )
    real.ccs("send", "api", "--wait", "葛\U000e0100").fails(0, "changed")
    assert real.messages() == ["a    b\nc", "葛"]


def test_lines_in_a_tiny_pane_are_not_wrapped(real):
    start(real)
    real.tmux("resize-window", "-t", "=cc/api:", "-x", "40", "-y", "9")
    real.ccs("send", "api", "--wait", "one\n\ntwo\nthree").ok()
    assert real.messages() == ["one\n\ntwo\nthree"]


def test_commands_run_only_on_purpose(either):
    session = start(either)
    either.talk("api", "hello")
    either.ccs("send", "api", "/clear").fails(1, "--command")
    assert either.entry("api")["sessionId"] == session["sessionId"]
    cleared = either.ccs("send", "api", "--command", "--wait", "--json", "/clear").ok().json
    assert cleared["sessionId"] == either.entry("api")["sessionId"] != session["sessionId"]
    if either.is_real:
        either.ccs("send", "api", "--command", "--wait", f"!touch {either.root}/ran").ok()
        assert (either.root / "ran").exists()
        assert "Unknown command" in either.ccs("send", "api", "--command", "--wait", "/nope").ok().out
        assert "Compacted" in either.ccs("send", "api", "--command", "--wait", "/compact").ok().out
    either.ccs("send", "api", "--command", "/exit").ok()
    until(lambda: either.entry("api") is None)


@pytest.mark.parametrize("request_", ["RUN touch approved", QUESTION], ids=["permission", "question"])
def test_no_key_reaches_a_dialog(real, request_):
    start(real)
    release = hold(real, "api", request_)
    queued = begin(real, "send", slug="api", text="1")
    release()
    with pytest.raises(RpcError, match="waiting"):
        queued()
    real.ccs("send", "api", "1").fails(5, real.wait_status("api", "waiting")["waitingFor"], "ccs attach api")
    assert real.entry("api")["status"] == "waiting"
    assert len(real.messages()) == 1 and real.api_log("tool_result") == []


def test_no_key_reaches_the_trust_dialog(either):
    either.ccs("new", either.directory("api", trusted=False)).fails(1)
    either.ccs("send", "api", "hello").fails(5, "ccs attach api")
    assert "trust this folder" in either.screen("api").lower()


def test_no_key_reaches_the_shell(either):
    session = start(either)
    either.talk("api", "hello")
    either.exit("api")
    sent = either.ccs("send", "api", "--wait", "--json", "touch ran").ok().json
    assert (sent["woke"], sent["sessionId"], sent["reply"]) == (True, session["sessionId"], "echo: touch ran")
    assert not os.path.exists(f"{session['path']}/ran")


@pytest.mark.parametrize(
    ("keys", "shown", "code"),
    [
        (["half typed"], "half typed", "draft"),
        (["!"], "shell mode", "draft"),
        (["C-r"], "Search prompts", "draft"),
        (["C-o"], "detailed transcript", "draft"),
        (["Left"], "background", "backgrounded"),
    ],
    ids=["sentence", "bang", "history", "transcript", "agents"],
)
def test_only_an_empty_box_is_typed_into(real, keys, shown, code):
    start(real)
    real.talk("api", "earlier")
    real.keys("api", *keys)
    real.expect("api", shown)
    assert refusal(real) == code
    assert shown in real.screen("api") and "hello" not in real.screen("api")
    assert real.messages() == ["earlier"]


def test_a_backgrounded_conversation_is_refused_behind_an_empty_box(real):
    start(real)
    real.talk("api", "earlier")
    real.keys("api", "Left")
    real.expect("api", "enter to return")
    real.keys("api", "Enter")
    real.expect("api", "manual mode")
    assert refusal(real) == "backgrounded"
    real.ccs("wait", "api").fails(1, "background")
    assert real.messages() == ["earlier"]


def test_copy_mode_is_noticed_at_the_last_moment(either):
    start(either)
    finish = paused_send(either, "send-checked", "one\ntwo")
    either.tmux("copy-mode", "-t", "=cc/api:")
    finish().fails(1, "copy mode")
    assert refusal(either) == "copy-mode"
    either.keys("api", "-X", "cancel")
    either.ccs("send", "api", "--wait", "hello").ok()
    assert either.messages() == ["hello"]


def test_a_long_message_stops_when_claude_dies(world):
    session = start(world)
    finish = paused_send(world, "send-batch", "touch ran\n" * 1000)
    world.kill(world.entry("api")["pid"])
    finish().fails(1, "not submitted")
    until(lambda: world.ls()["api"]["status"] == "stopped")
    world.keys("api", "C-c")
    world.type("api", "touch later")
    until(lambda: os.path.exists(f"{session['path']}/later"))
    assert not os.path.exists(f"{session['path']}/ran")


def test_what_a_dead_claude_had_not_read_does_not_reach_the_shell(world):
    session = start(world)
    pid = world.entry("api")["pid"]
    os.kill(pid, signal.SIGSTOP)
    world.type("api", "\ntouch ran\n" * 2000)
    world.kill(pid)
    until(lambda: world.ls()["api"]["status"] == "stopped")
    # This is thrown away too, until there has been a pause.
    until(
        lambda: (
            world.type("api", "touch later") or time.sleep(0.5) or os.path.exists(f"{session['path']}/later")
        )
    )
    assert not os.path.exists(f"{session['path']}/ran")


def test_a_session_closed_in_the_app_is_refused(world):
    session = start(world)
    world.talk("api", "earlier")
    notice = "Remote Control disconnected: this session was ended or archived"
    line = {"type": "system", "subtype": "informational", "content": notice}
    world.write_transcript(session["path"], line, session_id=session["sessionId"])
    assert refusal(world) == "closed"
    assert world.messages() == ["earlier"]


def test_other_panes_get_nothing(world):
    start(world)
    split = world.tmux("split-window", "-P", "-F", "#{pane_id}", "-t", "=cc/api:", "cat")
    world.tmux("set-option", "-w", "-t", "=cc/api:", "synchronize-panes", "on")
    assert world.ccs("send", "api", "--wait", "hello").ok().out == "echo: hello\n"
    assert (world.screen(split), world.pane(split, "cursor_y")) == ("", "0")


def test_the_reply_is_to_that_message(either):
    start(either)
    assert either.ccs("send", "api", "--wait", "quick").ok().out == "echo: quick\n"
    release = hold(either, "api")
    reply = begin(either, "send", slug="api", text="second", wait=True)
    assert "second" not in either.screen("api")
    release()
    sent = reply()
    assert (sent["status"], sent["reply"]) == ("idle", "echo: second")


def test_a_turn_that_is_slow_to_begin(real):
    prompt_hook(real, "sleep 1")
    start(real, "api", "--", "first")
    assert real.ccs("send", "api", "--wait", "second").ok().out == "echo: second\n"
    assert real.messages() == ["first", "second"]


def test_a_hook_that_blocks_the_message_is_named(real):
    prompt_hook(real, "echo not today >&2; exit 2")
    start(real)
    real.ccs("send", "api", "hello").fails(1, "blocked the message: not today")
    assert real.messages() == []


def test_a_background_job_does_not_hold_up_a_message(real):
    start(real)
    job = 'TOOL Bash {"command":"sleep 600","run_in_background":true}'
    assert real.ccs("send", "api", "--wait", job).ok().out == "done\n"
    real.wait_status("api", "shell")
    sent = real.ccs("send", "api", "--wait", "--json", "hello").ok().json
    assert (sent["status"], sent["reply"]) == ("shell", "echo: hello")
    real.ccs("wait", "api", "--timeout", "1s").fails(124, "shell")


def test_eight_at_once(either):
    start(either)
    texts = [f"message {n}\n" * 5 + "end" for n in range(8)]
    results = parallel(lambda text: either.ccs("send", "api", "--wait", text), texts)
    assert [result.ok().out for result in results] == [f"echo: {text}\n" for text in texts]
    assert sorted(either.messages()) == texts


def test_eight_at_once_wake_one_process(either):
    session = start(either)
    either.talk("api", "earlier")
    either.clear("api")
    later = either.talk("api", "later")
    until(
        lambda: either.ccs("reap", "--idle", "1s", "--yes").ok() and either.ls()["api"]["status"] == "asleep"
    )
    results = parallel(lambda n: either.ccs("send", "api", "--wait", "--json", f"m{n}").ok().json, range(8))
    assert [result["reply"] for result in results] == [f"echo: m{n}" for n in range(8)]
    assert sum(result["woke"] for result in results) == 1
    assert [entry["sessionId"] for entry in either.registry()] == [later] != [session["sessionId"]]
    assert "later" in str(either.prompts()[-1]["history"])


def test_a_timeout_says_whether_the_message_went(world):
    start(world)
    release = world.root / "release"
    world.ccs("send", "api", "--wait", "--timeout", "3s", f"HOLD {release}").fails(124, "was delivered")
    world.ccs("send", "api", "--timeout", "1s", "late").fails(124, "nothing was typed")
    release.touch()
    world.ccs("send", "api", "--wait", "next").ok()
    assert world.messages() == [f"HOLD {release}", "next"]


def test_a_sender_that_gave_up_sends_nothing_later(world):
    world.configure(CCS_SERVER_IDLE_MS=100)
    start(world)
    release = hold(world, "api")
    mark = world.write(world.root / "mark", "")
    sender = world.spawn("ccs", "send", "api", "withdrawn", env={"CCS_FAILPOINT": f"send-looked:{mark}"})
    until(mark.with_suffix(".reached").exists)
    sender.send_signal(signal.SIGINT)
    sender.wait()
    until(lambda: not world.processes("ccsd"), "the server to have no work left")
    release()
    world.ccs("send", "api", "--wait", "next").ok()
    assert world.messages()[1:] == ["next"]


def test_turns_without_a_reply(either):
    start(either)
    failed = either.ccs("send", "api", "--wait", "APIERROR").fails(1, "API")
    assert failed.out == ""
    login = either.ccs("send", "api", "--wait", "--json", "AUTHERROR").fails(5, "login").json
    assert (login["waitingFor"], login["reply"]) == ("login", None)
    asked = either.ccs("send", "api", "--wait", "RUN touch x").fails(5, "permission prompt")
    assert asked.out == ""


@pytest.mark.parametrize("end", ["interrupted", "stopped"])
def test_a_turn_cut_short_is_a_failure(real, end):
    start(real)
    client = real.rpc()
    call = client.start("send", slug="api", text="SLEEP 600", wait=True)
    until(lambda: real.messages() and real.requests(real.entry("api")["sessionId"]))
    if end == "interrupted":
        real.keys("api", "Escape")
    else:
        real.kill(real.entry("api")["pid"])
    with pytest.raises(RpcError) as caught:
        client.finish(call)
    assert caught.value.code == end


def test_no_word_of_a_message_is_silently_taken_for_a_flag(world):
    start(world)
    for words in ("what does df -h print", "explain the --json flag", "git checkout -- file", "why --help"):
        world.ccs("send", "api", *words.split()).fails(2, "nothing was sent")
        world.ccs("send", "api", "--wait", "--", *words.split()).ok()
        assert world.messages()[-1] == words
    assert world.ccs("send", "api", "never", "rm", "-rf", "--wait").ok().out == "echo: never rm -rf\n"
    assert len(world.messages()) == 5
    assert "Usage" in world.ccs("send", "api", "--help").ok().out


def test_what_a_command_prints_comes_without_colour_codes(real):
    start(real)
    printed = real.ccs("send", "api", "--command", "--wait", "--json", "/context").ok().json["reply"]
    assert "tokens" in printed.lower() and "\x1b" not in printed


def test_the_reply_is_followed_into_a_worktree_that_claude_enters(real):
    start(real)
    real.talk("api", "earlier")
    assert real.ccs("send", "api", "--wait", 'TOOL EnterWorktree {"name":"x"}').ok().out == "done\n"
