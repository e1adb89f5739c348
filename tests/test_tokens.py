"""`ccs usage`, and `contextTokens` in long rows."""

import time

from support import new_id, until
from support.claude import compact, turn
from support.peers import ccusage_total, tokens

DAY = 86400


def usage(world, *args, **options):
    return world.ccs("usage", "--json", *args, **options).ok().json


def outputs(world, *args, **options):
    return {row["key"]: row["output"] for row in usage(world, *args, **options)["rows"]}


def answer(output, cwd="/", message_id=None, model="opus", at=None, **counts):
    """Return a line of the model's that cost so many output tokens."""
    line = turn("hello", cwd, "-", at)[1]
    line["message"].update(id=message_id or new_id(), model=model, usage={"output_tokens": output, **counts})
    return line


def bill(dollars, output):
    return {"type": "cost-state", "totalCostUSD": dollars, "modelUsage": {"opus": {"outputTokens": output}}}


def spend(world, slug, *lines):
    """Add lines to a session's present conversation, and return its id."""
    row = world.ls()[slug]
    return world.write_transcript(row["path"], *lines, session_id=row["sessionId"])


def test_totals_equal_ccusages_with_subagents_forks_and_compaction(real):
    session = real.new(real.repo("api"))
    first, fork = real.talk("api", "hello"), new_id()
    real.talk("api", 'TOOL Agent {"description":"look","prompt":"look","subagent_type":"general-purpose"}')
    until(lambda: "task-notification" in str(real.transcript(first)), "the subagent to report")
    real.ccs("wait", "api").ok()
    words = ["claude", "-p", "--resume", first, "--fork-session", "--session-id", fork, "forked"]
    real.run(*words, cwd=session["path"]).ok()
    (last,) = [line for line in real.transcript(first) if line["type"] == "assistant"][-1:]
    assert real.ls("-l")["api"]["contextTokens"] == 53 + last["message"]["usage"]["cache_read_input_tokens"]

    real.type("api", "/compact")
    (boundary,) = until(lambda: [line for line in real.transcript(first) if "compactMetadata" in line])
    assert real.ls("-l")["api"]["contextTokens"] == boundary["compactMetadata"]["postTokens"]
    real.talk("api", "after compaction")
    second = real.clear("api")
    real.talk("api", "after clearing")
    assert usage(real, "api")["total"]["costUsd"] is None
    real.ccs("kill", "api").ok()

    everything = usage(real, "--all")
    assert list(real.claude_dir.glob(f"projects/*/{first}/subagents/*.jsonl"))
    assert tokens(everything["total"]) == ccusage_total(real)
    ours, forked = everything["rows"]
    assert ours["session"]["sessionIds"] == [first, second] and ours["costUsd"] > 0
    assert (forked["key"], forked["output"]) == (fork, 20)
    assert usage(real, "api")["rows"] == [ours] and usage(real, fork)["rows"] == [forked]


def test_a_session_keeps_its_conversations_and_labels_after_it_has_ended(world):
    repo = world.repo("api")
    world.new("api@a", "--label", "task=1")
    spend(world, "api--a", answer(1))
    world.clear("api--a")
    spend(world, "api--a", answer(2))
    world.ccs("kill", "api--a").ok()
    world.ccs("restore", "api--a", "--yes").ok()
    world.clear("api--a")
    ended = spend(world, "api--a", answer(4))
    assert outputs(world, "api--a") == {ended: 7}
    world.ccs("kill", "api--a").ok()
    assert outputs(world, "api--a") == outputs(world, "api@a") == {ended: 7}

    world.new("api@a", "--label", "task=2")
    again = spend(world, "api--a", answer(10))
    world.new("api", "--label", "task=1")
    main = spend(world, "api", answer(100))
    world.new(world.directory("notes"))
    notes = spend(world, "notes", answer(1000))
    foreign = world.write_transcript(repo / "src", answer(10_000, repo / "src"))

    assert outputs(world, "api--a") == {again: 10}
    assert outputs(world, ended, ".", "api", cwd=repo) == {main: 100, ended: 7}
    assert list(outputs(world)) == [notes, main, again, ended]
    assert outputs(world, "--by", "label=task") == {None: 1000, "1": 107, "2": 10}
    assert outputs(world, "--label", "task=1") == {main: 100, ended: 7}
    assert outputs(world, "--all", "--by", "repo") == {str(repo): 10_117, None: 1000}
    assert outputs(world, foreign) == {foreign: 10_000}
    assert world.ccs("usage", "--by", "label=task").ok().out.splitlines() == [
        "TASK   INPUT  OUTPUT  CACHE WRITE  CACHE READ  COST",
        "-          0   1,000            0           0     -",
        "1          0     107            0           0     -",
        "2          0      10            0           0     -",
        "total      0   1,117            0           0     -",
    ]


def test_without_hooks_a_running_session_still_has_its_first_conversation(world):
    world.standin(no_hooks=True)
    world.new(world.repo("api"))
    spend(world, "api", answer(1))
    world.clear("api")
    now = spend(world, "api", answer(2))
    assert outputs(world, "api") == outputs(world, "--all") == {now: 3}


def test_each_message_counts_once_with_its_final_tokens_whatever_is_damaged(world):
    place, long = world.directory("a"), answer(100)
    long["message"]["content"][0]["text"] = "x" * (20 << 20)
    result = {
        "type": "user",
        "message": {"role": "user"},
        "toolUseResult": {"usage": {"output_tokens": 9999}},
    }
    torn = compact(answer(9999)).encode()[:-30] + b"\n"
    blocks = [answer(1, message_id="m"), answer(7, message_id="m"), answer(0, message_id="m")]
    main = world.write_transcript(
        place, *blocks, result, torn, {**answer(9999), "type": "later"}, long, answer(20)
    )
    annex = world.transcript_path(place, main).with_suffix("")
    world.write(annex / "subagents/deep/agent-1.jsonl", f"{compact(blocks[0])}\n{compact(answer(1000))}")
    (loop := annex / "subagents/agent-2.jsonl").symlink_to("agent-2.jsonl")
    assert world.ccs("usage", "--all", "--json").fails(0, loop.name).json["total"]["output"] == 1127


def test_days_are_the_callers_and_since_counts_messages(world):
    now = time.time()
    lines = [
        answer(1, at=DAY + 20 * 3600),
        answer(2, at=now - 2 * DAY, model="haiku"),
        answer(4),
        bill(1.5, 7),
    ]
    only = world.write_transcript(world.directory("a"), *lines)
    assert next(iter(outputs(world, "--all", "--by", "day").items())) == ("1970-01-02", 1)
    assert next(iter(outputs(world, "--all", "--by", "day", env={"TZ": "JST-9"}))) == "1970-01-03"
    assert outputs(world, "--all", "--by", "model") == {"opus": 5, "haiku": 2}
    assert outputs(world, "--all", "--since", "3d") == {only: 6}
    assert usage(world, "--all", "--since", "3d")["total"]["costUsd"] is None
    assert "$1.50" in world.ccs("usage", "--all").ok().out


def test_dollars_are_given_only_where_they_cover_everything(world):
    place = world.directory("a")
    for lines, dollars in [
        ([answer(1), bill(1, 1), answer(1), bill(2.5, 2)], 2.5),
        ([answer(1), bill(1, 50), answer(1)], None),
        ([answer(1), answer(1), bill(1, 1)], None),
        ([answer(1), {**bill(1, 1), "hasUnknownModelCost": True}], None),
    ]:
        assert usage(world, world.write_transcript(place, *lines))["total"]["costUsd"] == dollars
    assert usage(world, "--all")["total"]["costUsd"] is None


def test_one_session_costs_only_its_own_files(world):
    world.new(world.repo("api"))
    spend(world, "api", answer(1))
    world.write_transcript(world.directory("other"), answer(2))
    gate = world.write(world.root / "gate")
    assert usage(world, "api", env={"CCS_FAILPOINT": f"scan-file:{gate}"})["total"]["output"] == 1
    assert gate.with_suffix(".reached").stat().st_size == 1


def test_the_context_outlasts_a_new_request_and_an_error(world):
    world.new(world.repo("api"))
    assert world.ls("-l")["api"]["contextTokens"] is None
    request = turn("more", "/", "-")[0]
    spend(world, "api", answer(9, input_tokens=1, cache_read_input_tokens=40), request, answer(0), request)
    assert world.ls("-l")["api"]["contextTokens"] == 41


def test_mistakes_are_named(world):
    world.new(world.repo("api"))
    world.ccs("usage", "ap").fails(1, '"ap"', "api")
    world.ccs("usage", new_id()).fails(1, "not found")
    world.ccs("usage", "--by", "week").fails(2, "label=KEY")
    world.ccs("usage", "--all", "api").fails(2)
    assert usage(world, "api")["rows"][0]["output"] == 0
