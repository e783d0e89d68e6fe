"""What a catalogue and a policy may hold."""

from tests.release.surface import schemas
from tests.release.surface.sources import defined


def describe():
    models = {name: defined(name).model_json_schema() for name in ("Catalogue", "Policy")}
    return {name: schemas.without_prose(schemas.inlined(each)) for name, each in models.items()}


def breaks(old, new):
    for name, was in old.items():
        yield from schemas.breaks(was, new[name], name, sent=True)


def load(text):
    """Read it as the gateway does, and raise ValueError if it is refused."""
    is_catalogue = "[[provider]]" in text or "[[bazaar]]" in text
    return defined("read_toml")(defined("Catalogue" if is_catalogue else "Policy"), text.encode())
