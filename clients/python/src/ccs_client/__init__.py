"""A typed client for ccs, which manages Claude Code sessions in tmux."""

from . import types
from ._client import Client
from ._errors import CcsConnectionError, CcsError

__all__ = ["CcsConnectionError", "CcsError", "Client", "types"]
