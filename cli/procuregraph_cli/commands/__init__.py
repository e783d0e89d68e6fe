"""What every command shares. Each module here exposes one click object, named `command`."""

import click

sandbox_option = click.option(
    "--sandbox", is_flag=True, help="Use the practice market and its separate local stack."
)


class BadInput(click.ClickException):
    """Bad input or usage, with nothing spent. The message names the cause and the remedy."""

    exit_code = 2


class Failed(click.ClickException):
    """The command was understood but could not do its job."""

    exit_code = 1
