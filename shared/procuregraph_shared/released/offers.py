"""An import path that plugins were given."""

from procuregraph_shared.contracts.offers import *  # noqa: F403
