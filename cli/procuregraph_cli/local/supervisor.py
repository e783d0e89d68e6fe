"""The detached process that runs a stack for as long as any command holds a lease on it.

The command that starts it hands over the stack's lock and a listening socket to which that command
is already connected. So there is never a moment without a user, and no need for a timer.
"""

import logging
import os
import select
import signal
import socket
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from procuregraph_cli.commands import Failed
from procuregraph_cli.local.environments import Environment, payment_settings
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.lease import Lease
from procuregraph_cli.local.processes import Plan, Processes
from procuregraph_cli.local.roster import Roster

TICK_S = 0.25
BACKOFF_FIRST_S, BACKOFF_MAX_S = 0.25, 30
# A restart waits until the newest user has had this long, which is enough for a plain read.
UNDISTURBED_S = 2

log = logging.getLogger("supervisor")


class Stop(Exception):
    """The last user left, or a signal came."""


@dataclass(eq=False)
class User:
    lease: Lease
    paying: bool
    split: bool
    keeper: bool  # `up`, which installs its files before the stack is called ready.
    environment: Environment = field(repr=False)
    keys: list[str] = field(default_factory=list)  # Variables that the saga must have as it does.
    admitted: bool = False
    undisturbed_until: float = 0.0
    configured: bool = False


class Supervisor:
    def __init__(self, home: Home, listener: socket.socket) -> None:
        self.home, self.listener = home, listener
        self.roster = Roster.of(home)
        self.users: list[User] = []
        self.last_to_leave: list[User] = []
        self.keys: Environment = {}
        self.signalled = False
        self.healthy = False
        self.backoff_s = BACKOFF_FIRST_S
        self.last_start = 0.0
        self.retry_at = 0.0

    def run(self) -> None:
        error = "The local stack was stopped."
        try:
            self._attend(timeout_s=0)
            self.roster.end_all()
            self.roster.add("supervisor", os.getpid())
            processes = Processes(self.home, self.roster, lambda: self._attend(timeout_s=0))
            while True:
                self._step(processes)
                self._attend(TICK_S)
        except Stop:
            log.info("stopping")
        except Failed as failure:
            error = failure.message
        except Exception:
            log.exception("the supervisor failed")
            error = f"The local stack failed. See {self.home.log('supervisor')}."
        # From here on, a newcomer finds nobody listening, and waits for the lock.
        self.listener.close()
        self.roster.end_all()
        for user in self.users + self.last_to_leave:
            user.lease.send(stopped=os.getpid(), error=error)

    def _attend(self, timeout_s: float) -> None:
        """Note who has come and gone."""
        connections = [user.lease.connection for user in self.users]
        readable, _, _ = select.select([self.listener, *connections], [], [], timeout_s)
        left = []
        for user in [user for user in self.users if user.lease.connection in readable]:
            if user.lease.receive():  # The only thing that a user ever adds.
                user.configured = True
                self._record_readiness()
                user.lease.send(noted=True)
            else:
                self.users.remove(user)
                left.append(user)
        while select.select([self.listener], [], [], 0)[0]:
            self._greet(self.listener.accept()[0])
        if self.signalled or not self.users:
            self.last_to_leave = left
            raise Stop
        for user in left:
            self._dismiss(user)

    def _greet(self, connection: socket.socket) -> None:
        connection.settimeout(10)
        lease = Lease(connection)
        if not (request := lease.receive()):
            lease.close()
            return
        user = User(lease, **request)
        if user.keeper and any(other.keeper for other in self.users):
            self._dismiss(user, "`procuregraph up` is already running for this stack.")
        elif contested := self._contested_key(user):
            self._dismiss(
                user,
                f"Another command is buying with another {contested} than yours. Wait for it to "
                "end, or set PROCUREGRAPH_HOME to use a stack of your own.",
            )
        else:
            self.keys |= {name: user.environment[name] for name in user.keys}
            self.users.append(user)

    def _contested_key(self, user: User) -> str | None:
        """A key stays as it is for as long as the command that handed it over is running."""
        held = {name: other.environment[name] for other in self.users for name in other.keys}
        return next((n for n in user.keys if n in held and held[n] != user.environment[n]), None)

    def _dismiss(self, user: User, error: str | None = None) -> None:
        """Part with a user while the stack goes on."""
        if user in self.users:
            self.users.remove(user)
        user.lease.send(stopped=None, error=error)
        user.lease.close()

    def _step(self, processes: Processes) -> None:
        """Bring the processes into line with what the users need, then admit those who wait."""
        now = time.monotonic()
        if self.healthy and (dead := processes.dead()):
            log.warning("%s ended", ", ".join(child.name for child in dead))
            self._back_off()
        while (plan := self._wanted(processes.plan)) != processes.plan or not self.healthy:
            if self.healthy and any(now < user.undisturbed_until for user in self.users):
                return
            awaited = not all(user.admitted for user in self.users)
            if not (self.healthy or awaited or plan != processes.plan or now >= self.retry_at):
                return
            if not self._start(processes, plan):
                return
        self._record_readiness()
        self._admit(plan)

    def _record_readiness(self) -> None:
        configured = all(user.configured for user in self.users if user.keeper)
        self.roster.mark_ready(self.healthy and configured)

    def _wanted(self, current: Plan | None) -> Plan:
        payers = [user for user in self.users if user.paying]
        leaders = payers or self.users
        environment = leaders[0].environment
        if current and current.paying == bool(payers) and any(user.admitted for user in leaders):
            environment = current.environment
        split = any(user.split for user in self.users) or bool(current and current.split)
        return Plan(bool(payers), split, environment | self.keys)

    def _start(self, processes: Processes, plan: Plan) -> bool:
        self.healthy = False
        self._record_readiness()
        self.last_start = time.monotonic()
        try:
            processes.start(plan)
        except Failed as failure:
            log.error("%s", failure.message)
            if not any(user.admitted for user in self.users):
                raise
            for user in [user for user in self.users if not user.admitted]:
                self._dismiss(user, failure.message)
            self._back_off()
            return False
        log.info("ready, %s", "in full" if plan.paying else "on standby")
        self.healthy = True
        return True

    def _back_off(self) -> None:
        now = time.monotonic()
        if self.healthy and now - self.last_start > 2 * BACKOFF_MAX_S:
            self.backoff_s = BACKOFF_FIRST_S
        self.healthy = False
        self._record_readiness()
        self.retry_at = now + self.backoff_s
        self.backoff_s = min(2 * self.backoff_s, BACKOFF_MAX_S)

    def _admit(self, plan: Plan) -> None:
        for user in [user for user in self.users if not user.admitted]:
            own = payment_settings(user.environment) if user.paying else {}
            if not self.home.sandbox and not own.items() <= plan.environment.items():
                self._dismiss(
                    user,
                    "The local stack is running with other payment settings than yours. Wait for "
                    "its commands to end, or set PROCUREGRAPH_HOME to use a stack of your own.",
                )
            else:
                user.admitted = True
                user.undisturbed_until = time.monotonic() + UNDISTURBED_S
                kept = any(other.keeper for other in self.users if other is not user)
                user.lease.send(kept_by_up=kept, advancing=plan.paying)


def main(folder: Path, listener_descriptor: int) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    home = Home(folder.parent, sandbox=folder.name == "sandbox")
    supervisor = Supervisor(home, socket.socket(fileno=listener_descriptor))
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(supervisor, "signalled", True))
    supervisor.run()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
