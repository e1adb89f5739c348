import argparse
import os
import platform
import subprocess

from . import (
    aged,
    cleaning,
    forking,
    fronts,
    launching,
    listing,
    load,
    methods,
    pace,
    past,
    steering,
    talking,
    worktrees,
)

PARTS = {
    "pace": pace.run,
    "listing": listing.listings,
    "methods": methods.run,
    "load": load.run,
    "launching": launching.run,
    "talking": talking.run,
    "steering": steering.run,
    "cleaning": cleaning.run,
    "aged": aged.run,
    "forking": forking.run,
    "fronts": fronts.local,
    "hosts": fronts.several_hosts,
    "past": past.run,
    "worktrees": worktrees.run,
    "large": lambda: (worktrees.large(), forking.large()),
}

parser = argparse.ArgumentParser(
    prog="scripts/bench", description="Print ccs's speed as ratios, in Markdown."
)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all but large by default")
parts = parser.parse_args().parts or [part for part in PARTS if part != "large"]
if unknown := set(parts) - set(PARTS):
    parser.error(f"there is no part called {', '.join(unknown)}")

tools = [
    subprocess.check_output(command, text=True).strip() for command in (["tmux", "-V"], ["git", "--version"])
]
print(f"{os.cpu_count()} cores, {platform.system()} on {platform.machine()}, {', '.join(tools)}")
for part in parts:
    PARTS[part]()
