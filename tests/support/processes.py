"""Runs `procuregraph serve` in real processes that a test can kill, freeze and thaw.

They are forked from a server that has done the imports, so a restart takes a fraction of a second.
"""

import multiprocessing
import os
import signal
from contextlib import contextmanager

import psutil

from procuregraph_cli.main import main
from procuregraph_shared.graph import GRAPH
from tests.support.waiting import eventually

ACTORS = [service for service in GRAPH.services if service != GRAPH.gateway]

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        "psutil",
        "pytest",  # Each child imports the parent's main script.
        "procuregraph_cli.commands.serve",
        "procuregraph_saga.rails.x402",
        *(f"procuregraph_{service}.service" for service in GRAPH.services),
    ]
)


def start_fork_server():
    """This blocks for as long as the imports take, so call it before any service runs."""
    process = _forks.Process()
    process.start()
    process.join()


def all_but(*services):
    return [service for service in GRAPH.services if service not in services]


class ServiceProcess:
    def __init__(self, services, environment, log):
        self.log, self.point = log, environment.get("PROCUREGRAPH_CRASH_AT")
        log.touch()
        self.process = _forks.Process(target=_serve, args=(services, environment, log), daemon=True)
        self.process.start()

    @property
    def alive(self):
        return self.process.is_alive()

    async def killed(self):
        """Wait until it has killed itself at its crash point."""
        await self._reaches_its_point(lambda: not self.alive)
        assert self.process.exitcode == -signal.SIGKILL, self.log.read_text()

    async def frozen(self):
        """Wait until it has stopped itself at its crash point."""
        status = psutil.Process(self.process.pid).status
        await self._reaches_its_point(lambda: status() == psutil.STATUS_STOPPED)

    def thaw(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.join()

    async def _reaches_its_point(self, has):
        async def probe():
            return has()

        try:
            await eventually(probe)
        except TimeoutError:
            raise AssertionError(f"{self.point} was never reached") from None


class Processes:
    def __init__(self, settings, folder):
        self.settings, self.folder = settings, folder
        self.started = []

    def serve(self, *services, kill_at=None, freeze_at=None, **settings):
        """Settings are named without their prefix, such as `gateway_port`."""
        if kill_at or freeze_at:
            # The shortest lease, so that a successor need not wait long.
            settings = {"crash_at": kill_at or freeze_at, "lease_seconds": 1} | settings
            settings |= {"crash_signal": "SIGKILL" if kill_at else "SIGSTOP"}
        own = {f"PROCUREGRAPH_{name.upper()}": str(value) for name, value in settings.items()}
        log = self.folder / f"serve-{len(self.started)}.log"
        self.started.append(ServiceProcess(services, self.settings | own, log))
        return self.started[-1]

    async def kill_in_turn(self, services, points):
        """Start the services once for each point, and see them die there."""
        for point in points:
            await self.serve(*services, kill_at=point).killed()


@contextmanager
def open_processes(settings, folder):
    processes = Processes(settings, folder)
    try:
        yield processes
    finally:
        for each in processes.started:
            each.kill()
            print(f"{each.log.name} ({each.point}):\n{each.log.read_text()}")


def _serve(services, environment, log):
    # The fork server keeps the settings of whichever test started it.
    for name in [name for name in os.environ if name.startswith("PROCUREGRAPH_")]:
        del os.environ[name]
    os.environ.update(environment)
    with log.open("w") as errors:
        os.dup2(errors.fileno(), 2)
    main(["serve", *services])
