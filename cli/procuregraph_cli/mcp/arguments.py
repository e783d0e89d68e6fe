"""The arguments that previewing, comparing and buying share."""

import re
from decimal import Decimal
from typing import Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from procuregraph import Terms

_FIELDS = {
    "text-column": "text_columns",
    "quality": "quality_percent",
    "deadline": "deadline_seconds",
}
_TARGET_FLAG = r"--(?:recall|precision|f1|macro-f1)(?: LABEL=[0-9.]*[0-9]%?| 0\.8)?"
_NEWER_FIELDS = ("catalogue", "targets", "best_effort", "labels_checked", "mix")


class LabelTarget(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    metric: Literal["recall", "precision", "f1", "macro_f1"]
    label: str | None = None
    """For all but macro_f1."""
    percent: Decimal = Field(gt=1, le=100, decimal_places=2)


def _targets(targets: list[LabelTarget]) -> list[dict[str, object]]:
    return [
        {"metric": t.metric, "label": t.label, "target_bp": int(t.percent * 100)} for t in targets
    ]


class MissionArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    task: str
    """What to do, like "Label these support tickets by topic". Providers see it."""
    data: str
    """The file to label: CSV, TSV, JSON Lines, xlsx or Parquet. Labelled rows count as known."""
    answer_key: str | None = None
    """A file of rows with known labels. At least 40 known rows are needed; 300 or more is good."""
    budget: str
    """The most to spend, auditions included, in dollars, like "20" or "0.50"."""
    quality_percent: Decimal | None = Field(None, gt=1, le=100, decimal_places=2)
    """The share of labels that must be right, like 85. Needed unless there are targets."""
    targets: list[LabelTarget] = []
    """Use these if a rare label matters: accuracy hides a label that is never found."""
    best_effort: bool = False
    """If no provider meets the targets, buy from the best. The mission then fails, with a file."""
    deadline_seconds: int | None = None
    instructions: str = ""
    """Definitions of the labels, for providers."""
    text_columns: list[str] = []
    """Detected if left out, as are label_column and sheet."""
    label_column: str | None = None
    sheet: str | None = None
    labels: list[str] = []
    """Labels that the known rows lack."""
    labels_checked: bool = False
    """Only if your person has checked every label that came from an earlier result."""
    work: str | None = None
    """Another kind of work than labels, if the operator has installed one."""
    providers: list[str] | None = None
    """The only providers that may receive rows. By default, all."""
    goal: Literal["cheapest", "best", "fastest"] = "cheapest"
    reuse_prior: bool = False
    """Skip auditions if the same ones were held in the last 24 hours."""
    fallback: bool = False
    """If a provider falls short, buy the rest from another, within the same budget."""
    mix: bool = False
    """Let a local model answer the rows that it is sure of, and buy only the others. For labels
    only. It often costs far less, and preview_order gives its mix_cost_max."""
    tags: list[str] = []
    catalogue: str | None = None
    """From preview_order. The purchase is refused if the providers have changed since."""

    def terms(self) -> Terms:
        # The terms make the idempotency key, which a newer field must not change while unused.
        unused = {name for name in _NEWER_FIELDS if not getattr(self, name)}
        named = self.model_dump(exclude={"task", "data", "answer_key", "quality_percent", *unused})
        if self.targets:
            named["targets"] = _targets(self.targets)
        quality_bp = int(self.quality_percent * 100) if self.quality_percent else None
        return cast(Terms, named | {"quality_bp": quality_bp})


class Changes(BaseModel):
    """What a retry does otherwise than the mission that it goes on from."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    budget: str | None = None
    """The most that the retry may spend, in dollars. By default, what was left unspent."""
    quality_percent: Decimal | None = Field(None, gt=1, le=100, decimal_places=2)
    targets: list[LabelTarget] | None = None
    """They join the earlier ones, and replace any for the same metric and label."""
    best_effort: bool | None = None
    deadline_seconds: int | None = None
    instructions: str | None = None
    providers: list[str] | None = None
    goal: Literal["cheapest", "best", "fastest"] | None = None
    fallback: bool | None = None
    mix: bool | None = None

    def terms(self) -> Terms:
        named = self.model_dump(exclude={"quality_percent"}, exclude_none=True)
        if self.quality_percent:
            named["quality_bp"] = int(self.quality_percent * 100)
        if self.targets:
            named["targets"] = _targets(self.targets)
        return cast(Terms, named)


def _retry_call(command: re.Match[str]) -> str:
    return f"retry_mission with{command[1]}" if command[1] else "retry_mission"


def without_flags(message: str) -> str:
    """Messages name the command line's flags. An agent knows them as an order's fields."""
    message = re.sub(r"`missions retry( [^`]+)?`", _retry_call, message)
    message = re.sub(f"{_TARGET_FLAG}(?:, {_TARGET_FLAG})*", "targets", message)
    message = message.replace("pass --no-mix", "set mix to false")
    message = message.replace("`missions mistakes`", "list_mistakes")
    return re.sub(
        r"(?<!\S)--([a-z-]+)",
        lambda flag: _FIELDS.get(flag[1], flag[1].replace("-", "_")),
        message,
    )
