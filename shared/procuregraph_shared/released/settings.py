"""An import path that plugins were given."""

from procuregraph_shared.runtime.settings import *  # noqa: F403
