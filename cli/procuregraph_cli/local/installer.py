"""Installs the programs that are missing: servers with apt or Homebrew, and anvil with npm."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from procuregraph_cli.commands import Failed
from procuregraph_cli.local import programs

ANVIL_PACKAGE = "@foundry-rs/anvil@1.7.1"
APT_PACKAGES = {"postgres": "postgresql", "nats-server": "nats-server", "npm": "npm"}
BREW_PACKAGES = {"postgres": "postgresql@17", "nats-server": "nats-server", "npm": "node"}
# Debian starts these on installation. program: (the package that brings the unit, the unit)
APT_SERVICES = {
    "postgres": ("postgresql-common", "postgresql"),
    "nats-server": ("nats-server", "nats-server"),
}
SYSTEMD = Path("/run/systemd/system")


def install_missing() -> None:
    missing = [name for name in ("postgres", "nats-server", "anvil") if _is_missing(name)]
    if not missing:
        return
    click.echo(f"Missing: {', '.join(missing)}.")
    from_system = [name for name in missing if name != "anvil"]
    if "anvil" in missing and not shutil.which("npm"):
        from_system.append("npm")
    if from_system:
        install_from_system(from_system)
    if "anvil" in missing:
        # The native program comes as a dependency, so the package's own script need not run.
        options = ["--ignore-scripts", "--no-audit", "--no-fund"]
        _run(["npm", "install", "--prefix", str(programs.tools_folder()), *options, ANVIL_PACKAGE])


def _is_missing(name: str) -> bool:
    try:
        programs.find(name)
    except Failed as failure:
        return isinstance(failure, programs.MissingProgram)
    return False


def install_from_system(names: list[str]) -> None:
    if shutil.which("apt-get"):
        _run_as_root(_apt_commands(names))
    elif shutil.which("brew"):
        _run(["brew", "install", *(BREW_PACKAGES.get(name, name) for name in names)])
    else:
        raise Failed(f"There is no apt or Homebrew here. Install {', '.join(names)} yourself.")


def _apt_commands(names: list[str]) -> list[list[str]]:
    install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes"]
    commands = [
        ["apt-get", "update"],
        [*install, "--no-install-recommends", *(APT_PACKAGES.get(name, name) for name in names)],
    ]
    # The stack runs servers of its own. A service that was here before is not ours to stop.
    services = [APT_SERVICES[name] for name in names if name in APT_SERVICES]
    units = [unit for package, unit in services if not _has_package(package)]
    if units and SYSTEMD.exists():
        commands.append(["systemctl", "disable", "--now", *units])
    return commands


def _has_package(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"


def _run_as_root(commands: list[list[str]]) -> None:
    if os.geteuid() != 0:
        listing = "\n".join(f"  {shlex.join(command)}" for command in commands)
        if not (shutil.which("sudo") and sys.stdin.isatty()):
            raise Failed(f"Run these as root, then try again:\n{listing}")
        click.confirm(f"These need root:\n{listing}\nRun them with sudo?", abort=True)
        commands = [["sudo", *command] for command in commands]
    for command in commands:
        # One unreachable source fails `update`, though the others may have all that is needed.
        _run(command, must_succeed=command[-1] != "update")


def _run(command: list[str], must_succeed: bool = True) -> None:
    click.echo(f"$ {shlex.join(command)}")
    if subprocess.run(command).returncode != 0 and must_succeed:
        raise Failed(f"`{shlex.join(command)}` failed. Its output above says why.")
