"""An import path that plugins were given."""

from procuregraph_shared.domain.grading import *  # noqa: F403
