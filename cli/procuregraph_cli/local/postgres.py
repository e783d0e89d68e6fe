"""A private PostgreSQL server on loopback.

PostgreSQL refuses to run as root, and another account cannot enter root's private folders. So for
root the server runs as an unprivileged account that owns only the data folder, and reaches it
through an inherited descriptor. No permission on the folders above changes.
"""

import os
import pwd
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from procuregraph_cli.local import programs
from procuregraph_cli.local.child import Child
from procuregraph_cli.local.files import shortcut
from procuregraph_cli.local.ports import HOST

SUPERUSER = DATABASE = "postgres"

SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "max_connections": "200",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "fsync": "on",
    "synchronous_commit": "on",
    # Statements, and the errors they raise, can quote passwords and users' rows. This level keeps
    # only what concerns the server itself.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class Postgres:
    def __init__(self, data: Path, log: Path, port: int, password: str) -> None:
        self.data, self.log, self.port, self.password = data, log, port, password
        self.settings = dict(SETTINGS)

    def url(self, user: str, password: str) -> str:
        return f"postgresql://{user}:{password}@{HOST}:{self.port}/{DATABASE}"

    @property
    def admin_url(self) -> str:
        return self.url(SUPERUSER, self.password)

    def launch(self) -> Child:
        """Start the server, creating its data on first use. `ready` says when it can serve."""
        if not self.data.exists():
            self._create()
        self._clear_crash()
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        with shortcut(self.data) as (descriptor, data):
            return Child(
                "postgres",
                [programs.find("postgres"), "-D", data, "-p", str(self.port), *settings],
                self.log,
                stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
                **_process_options(descriptor),
            )

    def ready(self) -> bool:
        try:
            return (self.data / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False

    def _create(self) -> None:
        # Built aside and then renamed, so that an interrupted start leaves no half-made database.
        for abandoned in self.data.parent.glob("initdb-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix="initdb-", dir=self.data.parent))
        with shortcut(draft) as (descriptor, data), tempfile.TemporaryFile("w+") as password:
            password.write(self.password)
            password.seek(0)
            command = [
                str(programs.find("initdb")),
                f"--pgdata={data}",
                f"--username={SUPERUSER}",
                f"--pwfile=/dev/fd/{password.fileno()}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
            ]
            options = _process_options(descriptor, password.fileno())
            Child("initdb", command, self.log, **options).wait_for_success()
        draft.rename(self.data)

    def _clear_crash(self) -> None:
        """End the workers of a killed server, and drop its lock file, whose pid may be reused."""
        lock_file = self.data / "postmaster.pid"
        if not lock_file.exists():
            return
        data = str(self.data.resolve())
        workers = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "postgres" and process.info["cwd"] == data
        ]
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.send_signal(signal.SIGQUIT)
        psutil.wait_procs(workers, timeout=5)
        lock_file.unlink(missing_ok=True)


def _process_options(*descriptors: int) -> dict[str, Any]:
    """Options for a PostgreSQL program, which is handed these open files as their owner."""
    options = {"cwd": "/", "env": {"LC_ALL": "C", "TZ": "UTC"}, "pass_fds": descriptors}
    if os.geteuid() != 0:
        return options
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    for descriptor in descriptors:
        os.fchown(descriptor, account.pw_uid, account.pw_gid)
    return options | {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
