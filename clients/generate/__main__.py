"""Write docs/openrpc.json from the Rust types, and from it the clients' types and the protocol's tables.

Run it as `python3 clients/generate`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import for_docs
import for_python
import for_typescript
from model import COMMAND, Api

REPO = Path(__file__).resolve().parents[2]


def build():
    """Build ccs, and return its path."""
    command = ["cargo", "build", "--bins", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=REPO).splitlines())
    programs = [Path(message["executable"]) for message in messages if message.get("executable")]
    return next(program for program in programs if program.name == "ccs")


def discover(ccs):
    """Ask a server of its own, since the user's may be another version."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        env = {"HOME": home, "PATH": os.defpath, "CCS_SERVER_IDLE_MS": "100"}
        request = b'{"jsonrpc":"2.0","id":1,"method":"rpc.discover"}\n'
        return json.loads(subprocess.check_output([ccs, "rpc"], input=request, env=env))["result"]


def files(document, root):
    api = Api(document)
    wanted = {
        "docs/openrpc.json": json.dumps(document, indent=2, ensure_ascii=False) + "\n",
        "docs/protocol.md": for_docs.fill((root / "docs/protocol.md").read_text("utf-8"), api),
        "clients/typescript/src/types.ts": for_typescript.types(api),
        "clients/typescript/src/methods.ts": for_typescript.methods(api),
        "clients/python/src/ccs_client/types.py": for_python.types(api),
        "clients/python/src/ccs_client/_methods.py": for_python.methods(api),
    }
    # Neither npm nor a wheel takes a file from outside the package's directory.
    for package in ("typescript", "python"):
        for name in ("LICENSE-MIT", "LICENSE-APACHE"):
            wanted[f"clients/{package}/{name}"] = (root / name).read_text("utf-8")
    return wanted


def main():
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    parser.add_argument("--ccs", type=Path, help="ask this ccs, and build none")
    args = parser.parse_args()
    stale = []
    for name, text in files(discover(args.ccs or build()), REPO).items():
        path = REPO / name
        if not path.exists() or path.read_text("utf-8") != text:
            stale.append(name)
            if not args.check:
                path.write_text(text, "utf-8")
                print(f"wrote {name}")
    if args.check and stale:
        sys.exit(f"stale: {', '.join(stale)}\nRun `{COMMAND}` and commit what it writes.")


main()
