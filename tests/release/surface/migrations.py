"""A database knows its migrations by name and digest, and refuses a program whose own differ."""

from hashlib import sha256

from tests.release.surface import sources


def describe():
    files = sorted(sources.files("migrations/*.sql"), key=lambda file: file.name)
    return {file.name: sha256(file.read_bytes()).hexdigest() for file in files}


def breaks(old, new):
    for name, digest in old.items():
        if new.get(name) != digest:
            yield f"{name} is {'changed' if name in new else 'gone'}"
    for name in new.keys() - old.keys():
        if name < max(old):  # A new database and an upgraded one would run them in other orders.
            yield f"{name} sorts before a released migration"
