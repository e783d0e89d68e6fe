"""The record of a stack's processes, which lets the next start end what a crash left behind."""

import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from procuregraph_cli.commands import Failed
from procuregraph_cli.local.child import POLL_S, STOP_TIMEOUT_S
from procuregraph_cli.local.files import write_json
from procuregraph_cli.local.home import SERVICES, Home

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
# Whatever can pay goes first, and what it depends on after it.
STOP_ORDER = (("services", *SERVICES, "migrate"), ("sandbox", "nats", "postgres"), ("anvil",))


@dataclass(frozen=True)
class Identity:
    """A process, told apart by its start time from a later one that reuses its pid."""

    pid: int
    started: str | None

    @classmethod
    def of(cls, pid: int) -> "Identity":
        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return cls(pid, None)
            started = process.create_time()
        except psutil.Error:
            return cls(pid, None)
        if not BOOT_ID.exists():
            return cls(pid, str(started))
        # Linux derives the time of day from its boot time, which moves when the clock is set.
        return cls(pid, f"{BOOT_ID.read_text().strip()}+{started - psutil.boot_time():.2f}")

    @property
    def alive(self) -> bool:
        return self.started is not None and Identity.of(self.pid) == self

    def send(self, signal_number: signal.Signals) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal_number)

    def wait(self, timeout_s: float) -> bool:
        """Whether it ended in time."""
        deadline = time.monotonic() + timeout_s
        while self.alive and time.monotonic() < deadline:
            time.sleep(POLL_S)
        return not self.alive


@dataclass
class Roster:
    path: Path
    processes: dict[str, Identity] = field(default_factory=dict)
    ready: bool = False

    @classmethod
    def of(cls, home: Home) -> "Roster":
        path = home.folder / "processes.json"
        try:
            saved = json.loads(path.read_text())
        except OSError:
            return cls(path)
        processes = {name: Identity(**fields) for name, fields in saved["processes"].items()}
        return cls(path, processes, saved["ready"])

    @property
    def serving(self) -> bool:
        return self.ready and all(process.alive for process in self.processes.values())

    def add(self, name: str, pid: int) -> None:
        self.processes[name] = Identity.of(pid)
        self._save()

    def mark_ready(self, ready: bool) -> None:
        if ready != self.ready:
            self.ready = ready
            self._save()

    def end(self, *names: str) -> None:
        """Stop those of these processes that still run, and forget them."""
        ending = {name: self.processes[name] for name in names if name in self.processes}
        for name, process in ending.items():
            # On SIGTERM, PostgreSQL would wait for every client to leave.
            process.send(signal.SIGINT if name == "postgres" else signal.SIGTERM)
            process.send(signal.SIGCONT)
        deadline = time.monotonic() + STOP_TIMEOUT_S
        for name, process in ending.items():
            if not process.wait(deadline - time.monotonic()):
                if name != "anvil":  # Killed, it would forget its recent blocks.
                    process.send(signal.SIGKILL)
                if not process.wait(STOP_TIMEOUT_S):
                    raise Failed(f"{name} (pid {process.pid}) is still stopping. Try again later.")
            del self.processes[name]
            self._save()

    def end_all(self) -> None:
        """Only for the holder of the stack's lock."""
        self.mark_ready(False)
        for names in STOP_ORDER:
            self.end(*names)

    def _save(self) -> None:
        processes = {name: asdict(process) for name, process in self.processes.items()}
        # With its folder deleted, the stack must still be able to stop.
        with suppress(FileNotFoundError):
            write_json(self.path, {"ready": self.ready, "processes": processes})
