"""A typed client for ccs, which manages Claude Code sessions in tmux."""

from . import types
from ._async import AsyncClient
from ._client import Client
from ._errors import CcsConnectionError, CcsError

__all__ = ["AsyncClient", "CcsConnectionError", "CcsError", "Client", "types"]
