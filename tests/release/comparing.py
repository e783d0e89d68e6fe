"""Compares JSON that the release gave with JSON that the checkout gives, which may hold more."""

# Narration may be reworded.
_ONLY_THE_TYPE = {"narration"}
# Their keys are data: the names of messages and of rules.
_KEYED_BY_DATA = {"message", "recomputed"}


def losses(old, new, path=""):
    """Every value of `old` that `new` lacks or has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}/{key} is gone"
            elif key in _ONLY_THE_TYPE and isinstance(value, int | str):
                yield from losses(type(value).__name__, type(new[key]).__name__, f"{path}/{key}")
            else:
                yield from losses(value, new[key], f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{path}/{index}")
    elif (type(old), old) != (type(new), new):
        yield f"{path} was {old!r} and is {new!r}"


def shape(document, path=""):
    """Its fields and their types, for documents whose values differ from run to run."""
    found = {path} if document is None else {path, f"{path}: {type(document).__name__}"}
    if isinstance(document, list):
        found.update(*(shape(item, f"{path}/*") for item in document))
    elif isinstance(document, dict) and path.rpartition("/")[2] not in _KEYED_BY_DATA:
        found.update(*(shape(value, f"{path}/{key}") for key, value in document.items()))
    return found
