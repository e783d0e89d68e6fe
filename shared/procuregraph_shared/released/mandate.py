"""An import path that plugins were given."""

from procuregraph_shared.contracts.mandate import *  # noqa: F403
