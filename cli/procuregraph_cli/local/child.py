"""A program that runs in the background, writing to a log."""

import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from procuregraph_cli.commands import Failed
from procuregraph_cli.local.files import open_private

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 20
POLL_S = 0.02
LOG_BYTES_MAX = 10_000_000


class Child:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        stop_signal: signal.Signals = signal.SIGTERM,
        stdin: int = subprocess.DEVNULL,
        **popen_options: Any,
    ) -> None:
        self.name, self.log, self.stop_signal = name, log, stop_signal
        if log.exists() and log.stat().st_size > LOG_BYTES_MAX:
            log.replace(log.with_suffix(".log.1"))
        with open(log, "ab", opener=open_private) as output:
            self._log_start = output.tell()
            # Its own session keeps the terminal's Ctrl-C away, so that it is stopped in its turn.
            self.process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **popen_options,
            )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def output(self) -> list[str]:
        """The lines that this run has logged."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace").strip().splitlines()

    def failure(self, what: str) -> Failed:
        tail = [f"  {line}" for line in self.output()[-15:]]
        return Failed("\n".join([f"{self.name} {what}. The end of {self.log}:", *tail]))

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        while not ready():
            if not self.running:
                raise self.failure("could not start")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_TIMEOUT_S} s")
            time.sleep(POLL_S)

    def wait_for_success(self) -> None:
        self.wait_until(lambda: self.process.poll() == 0)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.wait_for_exit()

    def wait_for_exit(self) -> None:
        try:
            self.process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
