"""`ccs history`: what is a hit, and that each hit's command brings its conversation back."""

import os
import time

import pytest

from support import environ, new_id, until
from support.claude import compact, turn

DAY = 86400


def history(world, *args, **options):
    return world.ccs("history", "--json", *args, **options).ok().json


def found(world, *args, **options):
    return [hit["sessionId"] for hit in history(world, *args, **options)]


def tool_result(text):
    block = {"tool_use_id": "t", "type": "tool_result", "content": text}
    return {"type": "user", "message": {"role": "user", "content": [block]}}


def bring_back(world, word, **options):
    """Run the command of the one hit, and return that hit."""
    (hit,) = history(world, word, **options)
    world.run("sh", "-c", hit["command"], **options).ok()
    return hit


def remembers(world, slug, word):
    world.talk(slug, "go on")
    return any(word in said for said in world.prompts()[-1]["history"])


def test_without_words_it_lists_the_latest_whoever_started_them(world):
    place, now = world.directory("notes"), int(time.time())
    ids = [world.write_transcript(place, f"request {n}", "more", at=now - n * DAY) for n in range(25)]
    world.write_transcript(place, {"type": "mode", "mode": "normal"})
    hits = history(world)
    assert [hit["sessionId"] for hit in hits] == ids[:20]
    assert {key: hits[1][key] for key in ("path", "updatedAt", "excerpt", "slug")} == {
        "path": str(place),
        "updatedAt": now - DAY,
        "excerpt": "request 1",
        "slug": None,
    }
    assert found(world, "--limit", "0") == ids
    assert found(world, "request", "--limit", "3") == ids[:3]
    assert found(world, "--since", "36h") == ids[:2]
    shown = world.ccs("history", "--limit", "1").ok()
    assert shown.out.splitlines()[1:] == ["    request 0", f"    {hits[0]['command']}"]
    assert "~/work/notes" in shown.out and "--limit 0" in shown.err


def test_words_match_as_people_type_them_in_what_was_really_said(real):
    session = real.new(real.repo("api", {"secret.txt": "walrus\n"}))
    real.talk("api", 'Fix "Größe" in C:\\new\\Ünits (a.*b) 認証のバグ')
    real.talk("api", "RUN cat secret.txt")
    real.type("api", "/rename Aardvark")
    until(lambda: "user named this session" in str(real.transcript(session["sessionId"])))
    for words in (
        ['"größe"'],
        ["c:\\NEW\\ünits"],
        ["(a.*b)"],
        ["認証\u3000バグ"],
        ["fix", "DONE", "aardvark"],
    ):
        assert found(real, *words) == [session["sessionId"]], words
    assert "認証のバグ" in history(real, "バグ")[0]["excerpt"]
    written = str(real.transcript(session["sessionId"]))
    # A tool's output, its input, a reminder, and the fields of a line.
    for unsaid in ("walrus", "Mock command", "user named this session", "parentUuid", "external"):
        assert unsaid in written and found(real, unsaid) == []
    assert found(real, "fix", "giraffe") == found(real, "f.x") == []


def test_the_excerpt_is_one_harmless_line_around_the_word(world):
    world.write_transcript(world.directory("a"), "first", "x" * 5000 + " the\nneedle \x1b[2J " + "y" * 5000)
    excerpt = history(world, "needle")[0]["excerpt"]
    assert excerpt.startswith("…x") and "the needle" in excerpt and len(excerpt) <= 160
    assert "\x1b" not in world.ccs("history", "needle").ok().out


def test_in_takes_a_repository_with_its_worktrees_or_a_directory_that_is_gone(world):
    repo, gone = world.repo("api"), world.home / "gone"
    aside = world.home / "aside"
    world.git(repo, "worktree", "add", "-q", "-b", "aside", aside)
    places = [repo, repo / "src", repo / ".worktrees/feat-x", aside, gone, repo.with_name("api2")]
    ids = [world.write_transcript(place, "hello", at=1000 - n) for n, place in enumerate(places)]
    assert found(world, "--in", "api") == found(world, "--in", ".", cwd=repo) == ids[:4]
    assert found(world, "--in", "api@feat/x") == [ids[2]]
    assert found(world, "--in", gone) == [ids[4]]
    world.ccs("history", "--in", "nonesuch").fails(1, "nonesuch")


def test_damage_spoils_nothing_else_and_what_cannot_be_read_is_named(world):
    place, long = world.directory("a"), "x" * (20 << 20)
    glued = compact({"parentUuid": None, **turn("glued", place, "-")[0]}).encode()
    damage = [b'{"type":"user","message":{"content":"torn\n\xff\x00\n', b'{"type":"us' + glued + b"\n"]
    later = {"type": "later", "message": {"role": "user", "content": "unknown"}}
    said = turn(f"{long} needle", place, "-")[0]
    wanted = world.write_transcript(
        place, "before", *damage, later, tool_result(long), said, "after", b'{"ty'
    )
    locked = world.transcript_path(place, world.write_transcript(place, "before"))
    locked.chmod(0)
    os.mkfifo(fifo := world.transcript_path(place, new_id()))
    # Without these two capabilities, root is refused like anyone else.
    as_user = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    result = world.run(*as_user, "ccs", "history", "--json", "before").fails(0, locked.name, fifo.name)
    assert [hit["sessionId"] for hit in result.json] == [wanted]
    assert found(world, "needle", "glued", "after") == [wanted]
    assert found(world, "torn") == found(world, "unknown") == []


def test_a_file_that_vanishes_during_a_scan_is_passed_over_and_other_calls_go_on(world):
    place = world.directory("a")
    kept, gone = (world.write_transcript(place, "hello") for _ in range(2))
    scan = world.paused("scan-file", "history", "--json")
    world.transcript_path(place, gone).unlink()
    world.ccs("restore", "--list", place).ok()
    result = scan.finish().ok()
    assert ([hit["sessionId"] for hit in result.json], result.err) == ([kept], "")


def many(world):
    """Write far more conversations than there are cores, and return how many."""
    place, count = world.directory("a"), 2000
    for _ in range(count):
        world.write_transcript(place, "hello")
    return count


def test_a_search_stops_when_it_has_enough(world):
    count, gate = many(world), world.write(world.root / "gate")
    assert len(found(world, "hello", "--limit", "2", env={"CCS_FAILPOINT": f"scan-file:{gate}"})) == 2
    assert gate.with_suffix(".reached").stat().st_size < count


def test_a_scan_shows_progress_and_stops_when_its_caller_leaves(world):
    many(world)
    files, stop = world.root / "files", world.write(world.root / "stop")
    env = {"CCS_FAILPOINT": f"scan-file:{files},scan-stopped:{stop}", "CCS_SERVER_IDLE_MS": 1}
    terminal = world.terminal("ccs", "history", "rare", env=env)
    terminal.expect("reading conversation 1 of")
    terminal.type("\x03")
    until(stop.with_suffix(".reached").exists, "the scan to stop")
    files.touch()
    until(lambda: not world.processes("ccsd"), "the server to exit")
    assert files.with_suffix(".reached").stat().st_size <= os.cpu_count()


def test_too_many_words_are_refused(world):
    world.ccs("history", *map(str, range(33))).fails(2, "at most 32 words")
    assert found(world, "Ωǆ" * 250) == []


def test_a_conversation_comes_back_after_gc_has_removed_its_worktree(either):
    world = either
    repo = world.repo("api")
    session = world.new("api@feat/login", "--label", "task=7", "--env", "STAGE=blue")
    world.talk(session["slug"], "remember the pelican")
    assert history(world, "pelican")[0]["command"] == f"ccs attach {session['slug']}"
    world.ccs("kill", session["slug"]).ok()
    until(lambda: world.ccs("gc", "--yes") and not os.path.exists(session["path"]), "the worktree to go")
    assert "login" not in world.git(repo, "branch")

    assert bring_back(world, "pelican")["labels"] == {"task": "7"}
    row = world.ls()[session["slug"]]
    assert (row["sessionId"], row["path"], row["labels"]) == (
        session["sessionId"],
        session["path"],
        {"task": "7"},
    )
    # The stand-in's transcript names no branch, which leaves the directory's name.
    assert row["worktree"]["branch"] == ("feat/login" if world.is_real else "feat-login")
    assert remembers(world, session["slug"], "pelican")
    assert environ(row["pid"])["STAGE"] == "blue"


def test_every_account_is_searched_and_counted_and_comes_back_as_itself(world):
    other = {"CLAUDE_CONFIG_DIR": str(world.home / "second")}
    world.write("second/.claude.json", world.trust_file.read_text())
    ours = world.new(world.repo("api"), "--", "a tern", env=other)["sessionId"]
    world.ccs("wait", "api").ok()
    world.ccs("kill", "api").ok()
    world.run("claude", "-p", "a skua", cwd=world.repo("web"), env=other).ok()
    world.ccs("trust", "web", env=other).ok()
    usual = world.write_transcript(world.directory("notes"), "a petrel")
    assert len(found(world)) == 3 and world.ccs("usage", ours, usual, *found(world, "skua")).ok()

    for word, slug, caller in [("tern", "api", None), ("skua", "web", None), ("petrel", "notes", other)]:
        hit, row = bring_back(world, word, env=caller), world.ls()[slug]
        assert row["sessionId"] == hit["sessionId"]
        assert environ(row["pid"]).get("CLAUDE_CONFIG_DIR") == (
            None if caller else other["CLAUDE_CONFIG_DIR"]
        )


@pytest.mark.home("my 'own' $home")
def test_ended_and_foreign_conversations_come_back_as_sessions(world):
    foreign = world.write_transcript(world.directory("a $b"), "an ibis")
    scratch = world.new("--tmp")
    world.talk(scratch["slug"], "a heron")
    world.ccs("kill", scratch["slug"]).ok()
    until(lambda: world.ccs("gc", "--yes") and not os.path.exists(scratch["path"]), "the directory to go")
    outside = world.write_transcript(place := world.directory("outside"), "a stork")
    world.outside_claude(place, "--resume", outside)
    for word in ("ibis", "heron", "stork"):
        bring_back(world, word)
    assert {row["sessionId"] for row in world.ls().values()} == {foreign, scratch["sessionId"], outside}


def test_one_whose_directory_is_gone_for_good_is_resumed_in_the_nearest(real):
    parent = real.directory("parent")
    (gone := parent / "gone").mkdir()
    real.run("claude", "-p", "an egret", cwd=gone).ok()
    gone.rmdir()
    other_account = {"CLAUDE_CONFIG_DIR": real.directory("second")}
    (hit,) = history(real, "egret", env=other_account)
    real.terminal("sh", "-c", hit["command"], env=other_account)
    assert real.wait_status(hit["sessionId"])["cwd"] == str(parent)


def test_pick_runs_the_command_and_asks_before_it_ends_a_session(world):
    before = world.new(world.repo("api"))["sessionId"]
    world.talk("api", "a puffin")
    after = world.clear("api")
    world.talk("api", "a gannet")

    def pick(*answers):
        terminal = world.terminal("ccs", "history", "puffin", "--pick")
        terminal.expect("Bring back which?")
        terminal.type("".join(f"{answer}\n" for answer in answers))
        return terminal.wait(), world.ls()["api"]["sessionId"]

    assert (pick(""), pick("2"), pick("1", "")) == ((0, after), (2, after), (0, after))
    assert pick("1", "y") == (0, before)
    assert remembers(world, "api", "puffin")
    assert history(world, "gannet")[0]["replaces"] == "api"
    world.ccs("history", "--pick").fails(2, "terminal")
