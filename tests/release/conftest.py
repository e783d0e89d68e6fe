import pytest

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
    """What was seen before and after one upgrade."""
    return upgrade(release, tmp_path_factory.mktemp("upgrade"))
