"""The calls that change something, each timed once in the life of a stand-in session."""

import itertools
import statistics

from support import until

from .measure import command, floor, timed

NUMBERS = itertools.count()


def life(world):
    """Yield (label, method, parameters, command line) for each step. The caller runs it before the next."""
    name = f"life{next(NUMBERS)}"
    place, label = str(world.home / "work" / name), {"life": name}
    yield (
        "`new`, starting",
        "new",
        {"tmp": True, "labels": label},
        ["new", "--tmp", "--label", f"life={name}"],
    )
    (slug,) = world.ls("--label", f"life={name}")
    world.ccs("send", slug, "--wait", "hello").ok()
    yield "`promote`", "promote", {"slug": slug, "directory": place}, ["promote", slug, place]
    world.write(f"{place}/notes.md")

    def planned(action, *words):
        items = world.ccs(*words, "--json").json["items"]
        return [item for item in items if (item["slug"], item["action"]) == (name, action)]

    # The CLI would reap every session, so this step is timed through the others alone.
    yield (
        "`reap.apply`",
        "reap.apply",
        {"items": until(lambda: planned("reap", "reap", "--idle", "1ms"))},
        None,
    )
    yield "`kill`", "kill", {"slug": name}, ["kill", name]
    items = world.ccs("restore", place, "--json").json["ready"]
    yield "`restore.apply`", "restore.apply", {"items": items}, ["restore", place, "--yes"]
    world.exit(name)
    items = until(lambda: planned("remove", "gc"))
    yield "`gc.apply`", "gc.apply", {"items": items}, ["gc", "--yes"]
    world.outside_claude(place, "--resume", items[0]["sessionId"])
    yield "`adopt`", "adopt", {"target": place}, ["adopt", place]
    world.ccs("kill", name).ok()
    yield "`hub.down`", "hub.down", {}, ["hub", "down"]
    yield "`hub.restart`", "hub.restart", {}, ["hub", "restart"]


def task(world, repo):
    """As `life`, for a session in a worktree."""
    name = f"task{next(NUMBERS)}"
    session = world.new(f"{repo}@{name}")
    slug, fork, branch = session["slug"], f"{session['slug']}-fork", f"{name}-fork"
    asks = world.ccs("send", slug, "--wait", "--json", f"RUN touch {world.root}/allowed").json["asks"]
    allow = {"slug": slug, "id": asks["id"], "allow": True}
    yield "`answer`", "answer", allow, ["answer", slug, "--id", asks["id"], "--allow"]
    world.ccs("wait", slug).ok()
    world.ccs("send", slug, "SLEEP 60").ok()
    yield "`interrupt`", "interrupt", {"slug": slug}, ["interrupt", slug]
    world.commit(world.home / session["path"], {f"{name}.txt": "work\n"})
    yield "`fork`", "fork", {"slug": slug, "branch": branch}, ["fork", slug, f"@{branch}"]
    yield "`discard.apply`", "discard.apply", {"name": fork}, ["discard", fork, "--yes"]
    items = world.ccs("gc", "--json").json["items"]
    (saved,) = [item["id"].removeprefix("discarded:") for item in items if item["kind"] == "discarded"]
    yield "`discard.undo`", "discard.undo", {"name": saved}, ["discard", "--undo", saved]
    yield "`merge.apply`", "merge.apply", {"name": slug, "head": "HEAD"}, ["merge", slug, "--yes"]
    world.ccs("merge", f"{repo}@{branch}", "--into", "main", "--yes").ok()


def ratios(world, repo, interfaces):
    """Return {label: {interface: ratio to the floor}}."""
    taken = {}
    for _, (way, prepare) in itertools.product(range(3), {"CLI": None, **interfaces}.items()):
        for label, method, params, words in itertools.chain(life(world), task(world, repo)):
            base = statistics.median(timed(floor(world)) for _ in range(5))
            if prepare or words:
                run = prepare(method, params) if prepare else command(world, "ccs", *words)
                taken.setdefault(label, {}).setdefault(way, []).append(timed(run) / base)
    return {label: {way: statistics.median(all) for way, all in row.items()} for label, row in taken.items()}
