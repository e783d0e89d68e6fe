"""Retells committed events, one line for each."""

from pydantic import Field

from procuregraph_prompts.role import Answer, Line, Role, figures
from procuregraph_shared.contracts.base import Contract

EVENTS_AT_ONCE = 10


class Told(Answer):
    seq: int
    text: Line


class Events(Contract):
    events: list[Told]


class Story(Answer):
    lines: list[Told] = Field(max_length=EVENTS_AT_ONCE)


def _is_one_to_one(question: Events, story: Story) -> bool:
    def outline(lines: list[Told]) -> list[tuple[int, list[str]]]:
        return [(line.seq, figures(line.text)) for line in lines]

    return outline(story.lines) == outline(question.events)


NARRATOR = Role("narrator", Story, 800, _is_one_to_one)
