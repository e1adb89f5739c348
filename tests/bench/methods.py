"""Every method through every interface, at several numbers of sessions."""

from . import changing, clients
from .fleet import grow, world_of
from .listing import SIZES
from .measure import command, floor, medians, ratio, request, table

WAYS = ("CLI", "socket", "Python", "TypeScript", "MCP")


def repeatable(slug, path):
    """Return (method, parameters, the same as a command line) for each call that can be repeated."""
    return [
        ("ls", {}, ["ls", "--json"]),
        ("agents", {}, ["agents", "--json"]),
        ("resolve", {"target": path}, ["resolve", path]),
        ("trust", {"target": path}, ["trust", path]),
        ("scripts.list", {"target": path}, None),
        ("new", {"target": path}, ["new", path]),
        ("wait", {"slugs": [slug]}, ["wait", slug]),
        ("read", {"slug": slug}, ["read", slug]),
        ("label", {"slug": slug, "labels": {"stage": "review"}}, ["label", slug, "stage=review"]),
        ("diff", {"name": slug}, ["diff", slug]),
        ("merge.plan", {"name": slug}, ["merge", slug]),
        ("discard.plan", {"name": slug}, ["discard", slug]),
        ("history", {"words": ["hello"]}, ["history", "hello"]),
        ("usage", {}, ["usage"]),
        ("reap.plan", {"idleMs": 3_600_000}, ["reap", "--idle", "1h", "--quiet"]),
        ("restore.plan", {}, ["restore"]),
        ("restore.list", {}, ["restore", "--list"]),
        ("gc.plan", {}, ["gc"]),
        ("hub.status", {}, ["hub", "status"]),
        ("hub.up", {}, ["hub", "up"]),
        ("config", {}, ["config"]),
        ("doctor", {}, ["doctor"]),
        ("send", {"slug": slug, "text": "hello"}, ["send", slug, "hello"]),
    ]


def ratios(world, calls, interfaces):
    """Return {label: {interface: ratio to the floor}}."""
    found = {}
    for method, params, words in calls:
        ways = {way: prepare(method, params) for way, prepare in interfaces.items()}
        if words:
            ways["CLI"] = command(world, "ccs", *words, codes=(0, 1) if method == "doctor" else (0,))
        times = medians({"floor": floor(world), **ways}, 9)
        found[f"`{method}`"] = {way: times[way] / times["floor"] for way in ways}
    return found


def overheads(rpc, python, typescript):
    pairs = {
        "bare Python": lambda: rpc.call("ls"),
        "Python": python("ls", {}),
        "bare TypeScript": typescript("ls", {}, bare=True),
        "TypeScript": typescript("ls", {}),
    }
    times = medians(pairs, 200)
    return {name: ratio(times[name], times[f"bare {name}"]) for name in ("Python", "TypeScript")}


def cell(row):
    return " / ".join(f"{row[way]:.{int(row[way] < 10)}f}" if way in row else "-" for way in WAYS)


def run():
    cells, added = {}, []
    with world_of() as world:
        world.ccs("hub", "up").ok()
        repo = world.repo("api")
        session = world.new("api@measured", "--", "hello")
        world.commit(world.home / session["path"], {"work.txt": "work\n"})
        calls, mcp = repeatable(session["slug"], session["path"]), clients.mcp(world)
        for size in SIZES:
            grow(world, size)
            rpc = world.rpc()
            with clients.python(world) as python, clients.typescript(world) as typescript:
                interfaces = {
                    "socket": lambda method, params, rpc=rpc: request(rpc, method, **params),
                    "Python": python,
                    "TypeScript": typescript,
                    "MCP": mcp,
                }
                rows = ratios(world, calls, interfaces) | changing.ratios(world, repo, interfaces)
                for label, row in rows.items():
                    cells.setdefault(label, []).append(cell(row))
                added.append(overheads(rpc, python, typescript))
    title = f"Each method, as ratios to the floor: {' / '.join(WAYS)}"
    table(title, ["Sessions", *SIZES], [[label, *row] for label, row in cells.items()])
    rows = [[name, *(size[name] for size in added), "1.3×"] for name in added[0]]
    table("`ls` through a client, as a ratio to the bare socket", ["Sessions", *SIZES, "Target"], rows)
