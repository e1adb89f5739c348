"""What the tests of send, wait, read and watch share."""

from .basics import until

QUESTION = (
    'TOOL AskUserQuestion {"questions":[{"question":"Which?","header":"Pick","multiSelect":false,'
    '"options":[{"label":"A","description":"a"},{"label":"B","description":"b"}]}]}'
)


def start(world, name="api", *args):
    """Start a session in a new repository, and return the result of `new`."""
    return world.new(world.repo(name), *args)


def hold(world, slug, then=""):
    """Start a turn that lasts until the returned function is called."""
    release = world.root / f"release-{slug}"
    world.type(slug, f"HOLD {release} {then}".strip())
    world.wait_status(slug, "busy")
    return release.touch


def begin(world, method, **params):
    """Start a call, and return a function that gives its result once the server has had a first look."""
    mark = world.root / f"looked-{len(list(world.root.glob('looked-*')))}"
    mark.touch()
    client = world.rpc(env={"CCS_FAILPOINT": f"{method}-looked:{mark}"})
    call = client.start(method, **params)
    until(mark.with_suffix(".reached").exists, f"{method} to look at the session")
    return lambda: client.finish(call)
