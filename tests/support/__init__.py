"""The end-to-end test harness. tests/README.md is its guide."""

from .basics import BIN_DIR, REPO, STANDIN, Result, find, need, new_id, parallel, until
from .claude import encode_path
from .processes import alive, children, environ, proc_start
from .rpc import Rpc, RpcError
from .terminal import Terminal
from .world import World

__all__ = [
    "BIN_DIR",
    "REPO",
    "STANDIN",
    "Result",
    "Rpc",
    "RpcError",
    "Terminal",
    "World",
    "alive",
    "children",
    "encode_path",
    "environ",
    "find",
    "need",
    "new_id",
    "parallel",
    "proc_start",
    "until",
]
