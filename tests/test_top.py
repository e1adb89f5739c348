"""`ccs top`, read off a real terminal: a pane of the world's tmux server."""

import re
import signal
import time
import unicodedata

from support import until
from support.screen import Screen


def width(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def titled(world, name, title, *args, at=None):
    """Start a session whose conversation has a title."""
    session = world.new(world.directory(name), *args)
    line = {"type": "custom-title", "customTitle": title}
    world.write_transcript(session["path"], "hello", line, session_id=session["sessionId"], at=at)
    return session


def viewed(world):
    return world.tmux("list-clients", "-F", "#{session_name}").split()


def test_who_needs_a_person_comes_first_and_enter_attaches(either):
    world = either
    world.new(world.directory("api"))
    world.talk("api", "first words")
    world.new(world.directory("web"))
    top = Screen(world)
    top.expect_rows(">api", "web")
    top.expect(r"^> api +unseen +\S.* \dm +\d+M$")
    top.expect("echo: first words")

    world.type("web", "RUN touch made")
    top.expect_rows("web", ">api")
    top.expect("1 needs you  1 unseen")
    top.keys("Up")
    top.expect(r"^━━ web  permission prompt ━+\n(.*\n)+━+ ~/work/web ━━$")
    top.expect("Do you want to proceed")

    top.keys("Enter")
    top.until(lambda: viewed(world) == ["cc/web"])
    assert world.ls()["web"]["status"] == "waiting"
    assert not (world.home / "work/web/made").exists()


def test_the_order_and_the_selection_follow_changes(world):
    top = Screen(world)
    top.expect("No sessions")
    titled(world, "old", "Old", at=time.time() - 3 * 86400)
    titled(world, "recent", "Recent", at=time.time() - 2 * 3600)
    for name in ("ended", "working", "logged-out"):
        world.new(world.directory(name))
    world.exit("ended")
    world.type("working", f"HOLD {world.home}/never")
    world.type("logged-out", "AUTHERROR")
    top.expect_rows("logged-out", "working", "recent", ">old", "ended")
    top.expect(r"logged-out +login")
    top.expect(r"old +idle +Old +3d ")
    world.ccs("kill", "old").ok()
    top.expect_rows("logged-out", "working", "recent", ">ended")


def test_typing_filters_and_escape_clears_then_quits(world):
    titled(world, "api", "Fix the Login", at=1000)
    titled(world, "api-2", "Write docs", at=3000)
    titled(world, "web", "ログイン画面", "--label", "task=42", at=2000)
    top = Screen(world)
    for typed, rows in [
        ("LOGIN fix", [">api"]),
        ("api", ["api-2", ">api"]),
        ("画面", [">web"]),
        ("task=42", [">web"]),
    ]:
        top.expect_rows(">api-2", "web", "api")
        top.keys("-l", typed)
        top.expect(f"^Filter: {typed} ")
        top.expect_rows(*rows)
        top.keys("C-u")
    top.keys("w", "e", "q", "Enter")
    top.expect("No session matches")
    top.keys("BSpace")
    top.expect_rows(">web")
    top.keys("Escape")
    top.expect_rows(">api-2", "web", "api")
    top.keys("Escape")
    top.expect(r"^exit=0\n icanon")
    assert viewed(world) == []


def test_wide_characters_keep_the_columns_and_escapes_stay_text(world):
    titled(world, "plain", "Plain", at=3000)
    titled(world, "wide", "日本語のとても長い題名👍" * 9, at=2000)
    titled(world, "escapes", "\x1b]2;taken\x07\x1b[2Jred\nline", at=1000)
    world.exit("plain")
    world.type("plain", r"clear; printf '\033[31m赤い\033[0m\t%s\n' " + "字" * 50)
    # tmux 3.6 keeps the tab, where older releases give spaces.
    until(lambda: re.search(r"^赤い\s", world.screen("plain"), re.MULTILINE))
    top = Screen(world)
    top.expect_rows(">wide", "escapes", "plain")
    top.expect(r"\\u\{1b\}\]2;taken\\u\{7\}\\u\{1b\}\[2Jred")
    assert "…" in top.lines[2]
    assert [width(line) for line in top.lines[1:5]] == [80] * 4
    assert world.pane(top.pane, "pane_title") != "taken"
    top.keys("End")
    top.expect("^赤い +字{30}")
    assert len(top.lines) == 24
    assert top.lines[-1].startswith("Filter:")


def test_a_long_list_scrolls_at_any_size(world):
    for number in range(30):
        world.start_pane(f"cc/s{number:02}", f"echo pane {number}; exec cat")
    top = Screen(world)
    top.expect_rows(">s00", *(f"s{number:02}" for number in range(1, 10)))
    top.keys("NPage", "Down")
    top.expect(r"^> s11 (.*\n)+pane 11")
    top.resize(170, 40)
    top.expect(r"^  s00 .* pane 11$")
    top.resize(20, 4)
    top.expect(r"^> s11 +stopped$")
    top.resize(12, 4)
    top.expect(r"^ccs( +12/30)?$")
    top.resize(1, 1)
    top.resize(80, 24)
    top.keys("End")
    top.expect(r"30/30\n(.*\n)+> s29 ")


def test_in_a_popup_enter_switches_the_client_and_wakes_the_session(world):
    world.new(world.directory("api"))
    world.new(world.directory("web"))
    world.talk("web", "hello")
    until(
        lambda: world.ccs("reap", "--idle", "1ms", "--yes").ok() and world.ls()["web"]["status"] == "asleep"
    )
    world.tmux("bind-key", "T", "display-popup", "-E", "-w", "90%", "-h", "90%", "ccs top")
    world.start_pane("mine", "echo my own work; exec cat")
    outer = Screen(world, "tmux attach -t mine")
    outer.expect("my own work")
    outer.keys("C-b", "T")
    outer.expect(r"│. web +unseen")
    outer.keys("w", "e", "b", "Enter")
    outer.until(lambda: viewed(world) == ["cc/web"])
    outer.until(lambda: not any("Filter:" in line for line in outer.lines))
    assert world.ls()["web"]["status"] == "idle"


def test_it_outlives_its_server_and_keeps_warnings_off_the_screen(world):
    world.new(world.directory("api"), "--label", "board=main")
    world.configure(NONSENSE="1")
    top = Screen(world, "ccs top --label board=main")
    top.expect_rows(">api")
    world.kill_server()
    world.new(world.directory("other"))
    world.new(world.directory("web"), "--label", "board=main")
    top.expect_rows(">api", "web")
    world.talk("api", "still there")
    top.expect("echo: still there")
    assert "NONSENSE" not in "".join(top.lines)
    top.keys("C-c")
    top.expect("^exit=0")
    assert "".join(top.lines).count("NONSENSE") == 1


def test_sigterm_puts_the_terminal_back(world):
    top = Screen(world)
    top.expect("No sessions")
    world.kill(*world.processes("ccs"), number=signal.SIGTERM)
    top.expect(r"^exit=143\n icanon")
    assert world.pane(top.pane, "alternate_on") == "0"
    assert world.pane(top.pane, "cursor_flag") == "1"


def test_no_color_leaves_the_selection_visible(world):
    world.new(world.directory("api"))
    world.new(world.directory("web"))
    for env, coloured in [(None, True), ({"NO_COLOR": "1"}, False)]:
        terminal = world.terminal("ccs", "top", env=env)
        terminal.expect("web")
        terminal.type("\x03")
        assert terminal.wait() == 0
        assert "\x1b[7m" in terminal.output
        assert bool(re.search(r"\x1b\[(3[0-7]|38;)[0-9;]*m", terminal.output)) == coloured


def test_without_a_terminal_it_names_the_verbs_for_scripts(world):
    world.ccs("top").fails(2, "terminal", "ccs watch")
