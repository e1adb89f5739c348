"""Run a random mix of every verb under faults, and check ccs's invariants after each round."""

import argparse
import os
import sys

from .namespace import enter
from .rounds import soak

parser = argparse.ArgumentParser(prog="python -m soak", description=__doc__)
for name, default, meaning in [
    ("seed", 1, "decides the calls and the faults"),
    ("operations", 800, "how many calls must take effect"),
    ("minutes", 60, "fail rather than begin a round after this long"),
]:
    variable = f"CCS_SOAK_{name.upper()}"
    text = f"{meaning} (${variable}, or {default})"
    parser.add_argument(f"--{name}", type=int, default=os.environ.get(variable, default), help=text)
parser.add_argument("--keep-going", action="store_true", help="go on after a round that broke an invariant")
options = parser.parse_args()
enter()
sys.exit(0 if soak(**vars(options)) else 1)
