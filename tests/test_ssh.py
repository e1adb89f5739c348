"""The clients over `ssh HOST ccs rpc`, against an sshd of the test's own on loopback."""

import pytest

from support import World, until
from support.clients import Driver, Pause, both_languages
from support.ssh import Host


class Remote(Host):
    """`world` is the other machine. Clients run in `here`, which has no sessions."""

    def __init__(self, world, here):
        self.pause = Pause(world)
        super().__init__(
            world, here, "there", {"CCS_FAILPOINT": self.pause.setting, "CCS_SERVER_IDLE_MS": 100}
        )

    def client(self, language, *flags):
        command = ["ssh", "-F", self.ssh_config, *flags, "there", "ccs", "rpc"]
        return Driver(self.here, language, command=command)

    def let_go(self):
        until(lambda: not self.world.processes("ccs") + self.world.processes("ccsd"), "ccs to end over there")


@pytest.fixture
def remote(world):
    with World() as here:
        yield Remote(world, here)


@both_languages
def test_a_client_works_on_the_other_machine(remote, language):
    remote.pause.release()
    path = remote.world.repo("api")
    client = remote.client(language)
    watch = client.call("watch")
    assert client.event(watch, "snapshot")["sessions"] == []
    assert client.call("new", target="api")["path"] == str(path)
    assert client.event(watch, "added")["session"]["slug"] == "api"
    assert client.call("send", slug="api", text="héllo $HOME", wait=True)["reply"] == "echo: héllo $HOME"
    assert client.failure(client.start("kill", slug="nothing")).code == "not-found"
    client.call("break", watch=watch)
    remote.let_go()
    assert remote.here.ls() == {}


@both_languages
def test_a_dropped_link_fails_the_call_but_not_the_change(remote, language):
    remote.world.repo("api")
    client = remote.client(language)
    watch = client.call("watch", labels={"no": "match"})
    client.event(watch, "snapshot")
    call = client.start("new", target="api", prompt="only once")
    remote.pause.reached()
    remote.network.cut()
    for lost in (call, client.start("next", watch=watch)):
        error = client.failure(lost)
        assert error.data["isConnectionError"] and "(255)" in error.message

    remote.pause.release()
    remote.let_go()
    assert client.call("wait", slugs=["api"])["sessions"][0]["outcome"] == "done"
    assert remote.world.messages() == ["only once"] and len(remote.world.launches()) == 1


def test_a_dropped_link_ends_a_wait_on_the_other_machine(remote):
    remote.world.new(remote.world.repo("api"), "--", "HOLD /nowhere", env={"CCS_SERVER_IDLE_MS": 100})
    remote.world.wait_status("api", "busy")
    client = remote.client("typescript")
    waiting = client.start("wait", slugs=["api"])
    # This one shares the connection, so by its answer the wait has arrived too.
    client.call("ls")
    remote.network.cut()
    assert client.failure(waiting).data["isConnectionError"]
    remote.let_go()


@both_languages
def test_a_link_that_goes_silent_is_noticed_by_ssh(remote, language):
    client = remote.client(language, "-o", "ServerAliveInterval=2", "-o", "ServerAliveCountMax=2")
    watch = client.call("watch")
    client.event(watch, "snapshot")
    remote.network.is_silent = True
    assert "not responding" in client.failure(client.start("next", watch=watch)).message
    remote.network.is_silent = False
    assert client.call("ls") == {"sessions": []}


@both_languages
def test_a_refused_login_is_named(remote, language):
    remote.world.write(remote.keys / "user.pub", "")
    client = remote.client(language)
    assert "Permission denied" in client.failure(client.start("ls")).message
