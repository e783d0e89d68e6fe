import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def test_the_lock_file_covers_every_dependency_and_names_no_address(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())
    lock = (pytestconfig.rootpath / "requirements.lock").read_text()
    locked = dict(re.findall(r"^([\w.-]+)==(\S+)", lock, re.MULTILINE))
    wanted = [
        *project["project"]["dependencies"],
        *project["project"]["optional-dependencies"]["sandbox"],
        *project["dependency-groups"]["dev"],
    ]

    for requirement in map(Requirement, wanted):
        version = locked.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"run `make lock` for {requirement}"
    assert "/" not in lock
