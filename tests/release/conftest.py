import json
import os

import pytest
from filelock import FileLock

from tests.release.archive import extract
from tests.release.upgrade.upgrading import upgrade


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The folder that holds the release's source."""
    tree = tmp_path_factory.mktemp("release") / "tree"
    extract(tree)
    return tree


@pytest.fixture(scope="session")
def upgraded(release, tmp_path_factory):
    """What was seen before and after one upgrade, which parallel workers share."""
    base = tmp_path_factory.getbasetemp()
    seen = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "upgraded.json"
    with FileLock(seen.with_suffix(".lock")):
        if not seen.exists():
            seen.write_text("null")  # If it fails, no other worker spends the time again.
            seen.write_text(json.dumps(upgrade(release, tmp_path_factory.mktemp("upgrade"))))
    return json.loads(seen.read_text()) or pytest.fail("The upgrade failed in another worker.")
