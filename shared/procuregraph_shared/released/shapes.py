"""An import path that plugins were given."""

from procuregraph_shared.contracts.shapes import *  # noqa: F403
