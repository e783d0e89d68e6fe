from datetime import UTC, datetime
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel

from procuregraph_narrator.story import tell
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.domain.tallies import Cell

SAMPLES = {
    bool: True,
    int: 1,
    str: "1.",
    Cell: Cell("a", "b", 1),
    UUID: uuid4(),
    datetime: datetime.now(UTC),
}


def sample(kind, full):
    """A value of this type, with everything optional either given or left empty."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return parts[0]
    if origin is Annotated:
        return sample(parts[0], full)
    if origin in (Union, UnionType):
        return sample(parts[0], full) if full else None
    if origin is list:
        return [sample(parts[0], full)] if full else []
    if origin is dict or not isinstance(kind, type):
        return {}
    if issubclass(kind, BaseModel):
        fields = kind.model_fields.items()
        return kind.model_construct(**{name: sample(v.annotation, full) for name, v in fields})
    return SAMPLES[kind]


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("type", f.FACTS)
def test_every_kind_of_event_has_a_sentence(type, full):
    sentence = tell(sample(f.FACTS[type], full))
    assert sentence != type and sentence.endswith(".")
    assert "None" not in sentence
