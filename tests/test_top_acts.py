"""The keys with which `ccs top` acts."""

import json

from support import until
from support.screen import Screen


def viewed(world):
    return world.tmux("list-clients", "-F", "#{session_name}").split()


def started(world, *names):
    for name in names:
        world.new(world.repo(name))
    top = Screen(world)
    top.expect(f"^> {names[0]} ")
    return top


def line(top, text):
    top.keys("-l", "--", text)
    top.keys("Enter")


def test_it_comes_back_after_a_detach_and_gives_the_session_every_key(world):
    top = started(world, "api")
    for words in ("first", "second"):
        top.keys("Enter")
        top.until(lambda: viewed(world) == ["cc/api"])
        top.expect(r"^\[cc/api\]")
        line(top, words)
        top.expect(f"echo: {words}")
        top.keys("C-b", "d")
        top.expect(r"^> api (.*\n)+Filter: +Enter attach")
    top.keys("Escape")
    top.expect(r"^exit=0\n icanon")


def test_a_message_is_sent_whole_and_one_that_fails_is_kept(world):
    top = started(world, "api", "web")
    top.keys("C-s")
    top.expect("^To api:")
    world.tmux("set-buffer", "two\nlines? $HOME")
    world.tmux("paste-buffer", "-p", "-t", top.pane)
    top.expect(r"^To api: two\\nlines")
    top.keys("Enter")
    top.expect("^sent to api")
    assert world.messages() == ["two\nlines? $HOME"]

    top.keys("C-s")
    line(top, "/clear")
    top.expect("--command")
    top.keys("C-s")
    top.expect("^To api: /clear")
    top.keys("C-u")
    line(top, "HOLD /nowhere")
    world.wait_status("api", "busy")
    top.expect("^sent to api")
    top.keys("C-s")
    line(top, "then this")
    top.expect("^sending to api")
    top.keys("C-c")
    top.expect("still on its way")
    top.keys("y")
    top.expect(r"perhaps not sent to api: then this\n(.*\n)*exit=0")


def test_a_request_that_has_passed_is_not_interrupted(world):
    top = started(world, "api")
    asks = world.ccs("send", "api", "--wait", "--json", "RUN true").json["asks"]
    top.expect("Bash: true")
    top.keys("?")
    top.expect("Interrupt its turn")
    world.ccs("answer", "api", "--id", asks["id"], "--allow").ok()
    top.expect("1 (unseen|idle)")
    top.keys("x")
    top.expect("no longer asks that")


def test_a_request_that_can_only_be_shown_stays_on_the_screen(world):
    world.standin(no_hooks=True)
    top = started(world, "api")
    world.ccs("send", "api", "RUN true").ok()
    top.expect("Bash: true")
    top.keys("C-a")
    top.expect(r"ccs attach api(.*\n)+Press Enter")


def test_ending_asks_first_and_never_takes_a_session_that_came_since(world):
    top = started(world, "api", "web")
    for answer in ("n", "Enter"):
        top.keys("C-k")
        top.expect(r"^End api\? \[y/N\]")
        top.keys(answer)
        top.expect("^Filter:")
    top.keys("C-k")
    top.expect("^End api")
    world.ccs("kill", "api").ok()
    top.expect_rows(">web")
    world.new("api")
    top.expect(r"^  api +idle")
    top.keys("y")
    top.expect("^api has ended")
    assert list(world.ls()) == ["api", "web"]

    top.keys("-l", "web")
    top.keys("C-k")
    top.expect("^End web")
    world.talk("api", "this moves the list")
    top.keys("y")
    top.expect("^ended web")
    assert list(world.ls()) == ["api"]


def test_the_menu_lists_the_keys_and_takes_their_letters(world):
    top = started(world, "api")
    world.talk("api", "hello")
    world.ccs("read", "api").ok()
    top.keys("?")
    top.expect(r"Ctrl-a +Answer(.*\n)+.*Ctrl-z +Put it to sleep")
    top.keys("z")
    top.expect(r"^> api +asleep")
    top.keys("C-z")
    top.expect("^api was not put to sleep")


def test_a_session_is_started_its_diff_is_shown_and_a_failure_can_be_read(world):
    top = started(world, "api")
    top.keys("C-o")
    line(top, "nothing-like-it")
    top.expect(r"nothing-like-it(.*\n)+Press Enter")
    top.keys("Enter")
    top.expect("^ccs new nothing-like-it")
    top.keys("C-u")
    line(top, "api@fix --label 'a=b c' -- what's $(new)")
    top.expect("^> api--fix ")
    until(lambda: world.messages() == ["what's $(new)"])
    row = world.ls()["api--fix"]
    assert row["labels"] == {"a": "b c"}

    world.write(f"{row['path']}/made.txt", "a new line\n")
    top.keys("C-g")
    top.expect(r"^\+a new line(.*\n)+Press Enter")
    top.keys("Enter")
    top.expect("^> api--fix ")


def test_a_fork_has_the_conversation(world):
    top = started(world, "api")
    world.talk("api", "remember this")
    top.keys("C-f")
    top.expect("^ccs fork api")
    line(top, "@other -- go on")
    top.expect("^> api--other ")
    until(lambda: world.messages() == ["remember this", "go on"])
    assert "remember this" in world.prompts()[-1]["history"]


def test_an_interrupt_ends_the_turn(either):
    top = started(either, "api")
    either.type("api", "HOLD /nowhere")
    top.expect(r"^> api +busy")
    top.keys("C-x")
    top.expect("^interrupted api")
    either.wait_status("api")


def test_those_that_ask_come_first_and_then_the_unseen(world):
    for name in ("seen", "unseen", "works", "asks"):
        world.new(world.directory(name))
    for name in ("unseen", "seen"):
        world.talk(name, "hello")
    world.ccs("read", "seen").ok()
    world.type("works", "HOLD /nowhere")
    world.type("asks", "RUN touch made")
    until(lambda: world.ccs("status").ok().out == "1 needs you, 1 unseen, 1 working, 1 idle\n")
    top = Screen(world)
    top.expect_rows(">asks", "unseen", "works", "seen")
    top.expect(r"^> asks +waiting +.*touch made")
    top.keys("Down")
    top.expect("echo: hello")
    assert world.ls()["unseen"]["unseen"], "a preview is not a reading"
    world.ccs("kill", "--force", "asks").ok()
    world.terminal("ccs", "attach", "--next")
    until(lambda: viewed(world) == ["cc/unseen"])


def test_an_answer_is_for_the_request_that_was_shown(real):
    top = started(real, "api")
    made = real.ghq / "github.com/acme/api"
    real.type("api", "RUN touch first")
    top.expect(r"^> api +waiting +.*touch first")
    top.keys("C-a")
    top.expect(r"touch first(.*\n)+Allow\?")
    real.keys("api", "Escape")
    real.wait_status("api")
    real.type("api", "RUN touch second")
    until(lambda: "second" in json.dumps(real.ls("-l")["api"]["asks"]))
    line(top, "y")
    top.expect("Press Enter")
    assert real.entry("api")["status"] == "waiting"

    top.keys("Enter")
    top.expect(r"^> api +waiting +.*touch second")
    top.keys("C-a")
    top.expect(r"touch second(.*\n)+Allow\?.*:$")
    line(top, "y")
    top.expect(r"^> api +(idle|unseen)")
    assert ((made / "first").exists(), (made / "second").exists()) == (False, True)
