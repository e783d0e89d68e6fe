"""An import path that plugins were given."""

from procuregraph_shared.contracts.receipt import *  # noqa: F403
