"""An agent's definition, and what an evaluation found out about a prompt."""

from typing import Annotated, Literal

from pydantic import Field

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.outcomes import Tally

RoleName = Literal["mandate_compiler", "provider_scout", "buyer", "outcome_verifier", "narrator"]

REPEATS = 5

_NO_NUL = r"^[^\x00]*$"


class Definition(Contract):
    """What an agent is for. It shapes the agent's prompts, and never its budget or policy."""

    description: str = Field("", max_length=2000, pattern=_NO_NUL)
    rules: list[Annotated[str, Field(min_length=1, max_length=500, pattern=_NO_NUL)]] = Field(
        [], max_length=20
    )


class EvalLimits(Contract):
    calls: int = Field(25, ge=1, le=200)
    seconds: int = Field(60, ge=1, le=500)


class Report(Contract):
    role: RoleName
    model: str
    source: Literal["live", "recorded"]
    prompt_sha256: str
    stopped: str | None
    """Why some cases have no answer, if any has none."""
    gates: dict[str, Tally]
    """Every case of each must be right."""
    identical: int
    """How many of the `REPEATS` answers to one question were the same."""
    extraction: Tally
    active_extraction: Tally | None
    """The same cases under the prompt that is in use, if that is another one."""
    failed_cases: list[str]
    calls: int
    input_tokens: int
    output_tokens: int

    @property
    def objections(self) -> list[str]:
        """Why this report cannot activate a prompt. PostgreSQL checks the same."""
        found = [
            f"{name.replace('_', ' ')} is {tally.correct} of {tally.n}"
            for name, tally in self.gates.items()
            if tally.correct < tally.n
        ]
        if self.stopped:
            found.append(f"the evaluation did not finish: {self.stopped}")
        elif self.identical < REPEATS:
            found.append(f"only {self.identical} of {REPEATS} repeated answers were identical")
        if self.source != "live":
            found.append("the replies were recorded, not live")
        return found
