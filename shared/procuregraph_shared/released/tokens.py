"""An import path that plugins were given."""

from procuregraph_shared.contracts.tokens import *  # noqa: F403
