"""An import path that plugins were given."""

from procuregraph_shared.contracts.catalogue import *  # noqa: F403
