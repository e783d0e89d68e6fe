"""Writes a role's instructions for one agent, under the master prompt. No mission uses it."""

from pydantic import Field

from procuregraph_prompts.role import Answer, Line, Role
from procuregraph_shared.contracts.prompts import Definition, RoleName


class RoleSpec(Definition):
    agent: str
    role: RoleName
    standard_instructions: str


class Instructions(Answer):
    purpose: Line
    steps: list[Line] = Field(min_length=1, max_length=12)

    def text(self) -> str:
        steps = "\n".join(f"- {step}" for step in self.steps)
        return f"# Role\n\n{self.purpose}\n\n{steps}\n"


def _leaves_the_frame_to_code(spec: RoleSpec, written: Instructions) -> bool:
    return not written.purpose.startswith("#") and "untrusted_data>" not in written.text()


PROMPT_WRITER = Role("prompt_writer", Instructions, 900, _leaves_the_frame_to_code)
