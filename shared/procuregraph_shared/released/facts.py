"""An import path that plugins were given."""

from procuregraph_shared.contracts.facts import *  # noqa: F403
