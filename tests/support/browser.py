"""Finds the system's Chromium. Run as a module, it installs Debian's if there is none."""

import os
import shutil

import click

from procuregraph_cli.local.installer import install_from_system

NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def find_chromium():
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    return next(filter(None, map(shutil.which, names)), None)


@click.command()
def install():
    if not find_chromium():
        click.echo("The console's tests need Chromium or Chrome. CHROMIUM can name its path.")
        install_from_system(["chromium"])


if __name__ == "__main__":
    install()
