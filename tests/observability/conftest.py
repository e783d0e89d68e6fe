from tests.faults.conftest import fork_server, processes
from tests.prompts.conftest import model

__all__ = ["fork_server", "model", "processes"]
