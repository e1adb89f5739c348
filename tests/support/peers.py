"""Other people's programs that ccs is compared with. scripts/common.sh installs them."""

import os
from pathlib import Path

from .basics import need

PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ccs-tests/peers"
CCUSAGE = PEERS / "node_modules/.bin/ccusage"
CSIFT = PEERS / "bin/csift"
KINDS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cacheWrite": "cacheCreationTokens",
    "cacheRead": "cacheReadTokens",
}


def ccusage_total(world):
    """Return the tokens of a world's transcripts as ccusage counts them, under ccs's names."""
    need(CCUSAGE.exists(), "ccusage, which scripts/test installs")
    totals = world.run(CCUSAGE, "claude", "daily", "--offline", "--json").ok().json["totals"]
    return {ours: totals[theirs] for ours, theirs in KINDS.items()}


def tokens(row):
    return {kind: row[kind] for kind in KINDS}
