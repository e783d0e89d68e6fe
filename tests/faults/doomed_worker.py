"""The local model's worker, but killed in the middle of its first fit to bought labels.

The argument names a file that it leaves behind, so that its successor lives.
"""

import os
import signal
import sys
from pathlib import Path

from procuregraph_verifier.local import fitting, worker


def fit(request, vectors_of):
    def die(_rows):
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)

    return fitting.fit(request, die if request.bought and not mark.exists() else vectors_of)


if __name__ == "__main__":
    mark, worker.fit = Path(sys.argv[1]), fit
    worker.main()
