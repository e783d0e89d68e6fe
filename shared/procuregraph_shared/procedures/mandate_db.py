"""Agents' definitions and prompts. The SQL is in the mandate service's migrations."""

from uuid import UUID

from procuregraph_shared.runtime import procedure


@procedure("mandate")
def define_agent(*, agent: str, definition: object) -> None: ...


@procedure("mandate")
def add_prompt(*, id: UUID, agent: str, role: str, content: str, sha256: str) -> None: ...


@procedure("mandate")
def file_report(*, version_id: UUID, report: object) -> None: ...


@procedure("mandate")
def activate_prompt(*, id: UUID) -> None: ...


@procedure("mandate")
def deactivate_prompt(*, id: UUID) -> None: ...
