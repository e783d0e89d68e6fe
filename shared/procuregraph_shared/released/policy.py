"""An import path that plugins were given."""

from procuregraph_shared.contracts.policy import *  # noqa: F403
