from typing import Any

import click

from procuregraph_cli.buying.arguments import buying_options, read_arguments
from procuregraph_cli.buying.purchase import purchase
from procuregraph_cli.options import NEW_FILE


@click.command("buy")
@click.option("--out", type=NEW_FILE, required=True, help="Where to write --data with its labels.")
@buying_options
@click.option("--fallback", is_flag=True, help="If quality falls, buy the rest from the runner-up.")
def command(sandbox: bool, yes: bool, as_json: bool, **flags: Any) -> None:
    """Audition providers on known rows, buy labels from the best fit, and check the work.

    SENTENCE gives the task, the quality and the budget. Flags override it. Use single quotes, or
    the shell will swallow the dollars.

    \b
      procuregraph buy 'Label these tickets, at least 85% right, for under $20' \\
          --data tickets.csv --answer-key known.csv --out labelled.csv --sandbox
    """
    purchase(read_arguments(**flags), sandbox, yes, as_json)
