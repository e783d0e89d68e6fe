"""Finds things in the product's source by name, since the modules that hold them may move."""

import re
from functools import cache
from importlib import import_module

from tests.release.archive import ROOT, packages

PACKAGES = [package for package in packages(ROOT) if package.name != "procuregraph_sandbox"]


def files(pattern):
    return [file for package in PACKAGES for file in sorted(package.rglob(pattern))]


@cache
def texts():
    """Each module's source, by the module's name."""
    return {
        ".".join(file.relative_to(package.parent).with_suffix("").parts): file.read_text()
        for package in PACKAGES
        for file in sorted(package.rglob("*.py"))
    }


def modules_with(pattern):
    names = (name for name, text in texts().items() if re.search(pattern, text, re.MULTILINE))
    return [import_module(name.removesuffix(".__init__")) for name in names]


def defined(name):
    modules = modules_with(rf"^(class {name}\b|def {name}\(|{name}(: .+)? = )")
    assert len(modules) == 1, f"{name} should have one definition, and is in {modules}"
    return getattr(modules[0], name)
