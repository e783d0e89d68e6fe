"""An import path that plugins were given."""

from procuregraph_shared.domain.money import *  # noqa: F403
