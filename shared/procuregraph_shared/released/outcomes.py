"""An import path that plugins were given."""

from procuregraph_shared.contracts.outcomes import *  # noqa: F403
