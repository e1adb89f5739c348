"""The fixtures. `world`, `real` and `systemd` are all the same World, so a test may combine them."""

import functools
import signal
from pathlib import Path

import pytest

from support import BIN_DIR, World
from support import systemd as private_systemd
from support.real import use_real_claude


def pytest_sessionstart():
    # A shell starts a background job with these ignored, and every command of a test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    # So does nohup with this one, which a command gets back if it has a handler here.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)
    # Any other cargo command, such as the generator's, may have replaced the build.
    server = BIN_DIR / "ccsd"
    if not server.exists() or b".reached" not in server.read_bytes():
        pytest.exit("build first: cargo build --features failpoints --bins --examples", returncode=2)


def home_name(item):
    marker = item.get_closest_marker("home")
    return marker.args[0] if marker else "home"


def uses_real_claude(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return "real" in item.fixturenames or parameters.get("either") == "real"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if uses_real_claude(item):
            item.add_marker("real")
        if "systemd" in item.fixturenames and not private_systemd.INSIDE:
            item.setup = lambda: None
            item.runtest = functools.partial(private_systemd.run_inside, item, home_name(item))


@pytest.fixture
def world(request):
    """A world whose claude is the stand-in."""
    with World(home_name(request.node), Path.home().parent if private_systemd.INSIDE else None) as world:
        yield world


@pytest.fixture
def real(world):
    """A world whose claude is the real Claude Code, talking to a mock API of its own."""
    use_real_claude(world)
    return world


@pytest.fixture(params=["standin", "real"])
def either(request, world):
    """Runs the test once with each claude."""
    if request.param == "real":
        use_real_claude(world)
    return world


@pytest.fixture
def systemd(world):
    """A world with a real `systemd --user`."""
    return world
