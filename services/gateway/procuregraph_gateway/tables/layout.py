"""Decides which columns hold the text and the label, and refuses to guess between equals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .cells import label_identity, name_key, tidy
from .formats import open_table
from .formats.table import LabelColumn, Table
from .header import LABEL_NAMES, TEXT_NAMES
from .inputs import BadFile, Columns, File
from .profile import Column, body, profile


@dataclass(frozen=True)
class Layout:
    table: Table
    text: list[Column]
    label: LabelColumn

    def rows(self) -> Iterator[tuple[int, str, str]]:
        """Each row's number, its tidied text and its label cell."""
        has_label = self.label.index < len(self.table.header)
        for number, cells in body(self.table):
            if len(self.text) == 1:
                text = tidy(cells[self.text[0].index])
            else:
                parts = ((column.key, tidy(cells[column.index])) for column in self.text)
                text = "\n".join(f"{name}: {part}" for name, part in parts if part)
            yield number, text, cells[self.label.index] if has_label else ""


class _Source:
    def __init__(self, file: File, choices: Columns) -> None:
        wanted = [*choices.text, *filter(None, [choices.label])]
        self.table = open_table(file, choices.sheet, wanted)
        self.columns = profile(self.table)

    def find(self, name: str) -> Column | None:
        found = [column for column in self.columns if column.key == name_key(name)]
        if len(found) > 1:
            found = [column for column in found if column.name == name]
            if len(found) != 1:
                raise self.error(f"several columns are called {name!r}", "Rename all but one")
        return found[0] if found else None

    def require(self, name: str, flag: str) -> Column:
        if column := self.find(name):
            return column
        raise self.error(f"there is no column {name!r}", f"Pass one of them as {flag}")

    def error(self, cause: str, remedy: str) -> BadFile:
        return BadFile.at(
            self.table.name, f"{cause}. Its columns are {_listed(self.columns)}. {remedy}."
        )


def lay_out(data: File, key: File | None, choices: Columns) -> tuple[Layout, Layout | None]:
    source = _Source(data, choices)
    answers = _Source(key, choices) if key else None
    _check_sheet(choices, [source, answers] if answers else [source])
    named_text = _named_text(source, choices)

    teacher = answers or source
    if choices.label and (source.find(choices.label) is None or teacher.find(choices.label)):
        known = teacher.require(choices.label, "--label-column")
    else:
        known = _infer_label(teacher, source, choices)
    target = source.find(choices.label or known.name)
    if target is None and not choices.label:
        target = _open_label_column(source, named_text)

    text = named_text or [_infer_text(source, target, answers)]
    layout = _layout(source, text, target, known.name)
    if answers is None:
        return layout, None
    if len(text) == 1:
        key_text = [answers.find(text[0].name) or _infer_text(answers, known, None)]
    else:
        key_text = [answers.require(column.name, "--text-column") for column in text]
    return layout, _layout(answers, key_text, known, known.name)


def lay_out_unlabelled(data: File, choices: Columns) -> Layout:
    """The layout of a file that may have no labels, or no label column, yet."""
    source = _Source(data, choices)
    _check_sheet(choices, [source])
    named_text = _named_text(source, choices)
    target = source.find(choices.label) if choices.label else _open_label_column(source, named_text)
    target = target or source.find(choices.label or "label")
    text = named_text or [_infer_text(source, target, None)]
    return _layout(source, text, target, tidy(choices.label or "label"))


def _layout(source: _Source, text: list[Column], label: Column | None, name: str) -> Layout:
    if label in text:
        raise source.error(
            f"{_listed(text)} cannot be both text and label",
            "Pass different columns as --text-column and --label-column",
        )
    if label is None:
        return Layout(source.table, text, LabelColumn(len(source.columns), name))
    return Layout(source.table, text, LabelColumn(label.index, label.name))


def _check_sheet(choices: Columns, sources: list[_Source]) -> None:
    """--sheet applies to whichever file has that sheet, but one of them must."""
    sheets = {source.table.name: source.table.sheet for source in sources if source.table.sheet}
    if choices.sheet and name_key(choices.sheet) not in map(name_key, sheets.values()):
        name, sheet = next(iter(sheets.items()), (sources[0].table.name, None))
        found = f"Its table is on {sheet!r}" if sheet else "It is not a workbook"
        raise BadFile.at(name, f"there is no sheet {choices.sheet!r}. {found}; leave out --sheet.")


def _named_text(source: _Source, choices: Columns) -> list[Column]:
    return list(dict.fromkeys(source.require(name, "--text-column") for name in choices.text))


def _open_label_column(source: _Source, text: list[Column]) -> Column | None:
    """The one column that is named like a label and has cells to fill, if there is one."""
    found = [c for c in source.columns if c.key in LABEL_NAMES and c.blanks and c not in text]
    return found[0] if len(found) == 1 else None


def _infer_label(teacher: _Source, data: _Source, choices: Columns) -> Column:
    text = set(map(name_key, choices.text))
    others = [column for column in teacher.columns if column.key not in text]
    likely = [
        column
        for column in others
        if column.key in LABEL_NAMES or (column.repeats and column.key not in TEXT_NAMES)
    ]
    if not likely and len(teacher.columns) == 2:
        likely = [c for c in others if c.values and c.key not in TEXT_NAMES and len(others) == 1]
    # A column that the data file has in full leaves nothing to buy.
    full = {column.key for column in data.columns if not column.blanks}
    likely = [column for column in likely if column.key not in full] or likely
    likely = [column for column in likely if column.values] or likely
    likely = (
        [column for column in likely if column.key == "label"]
        or [column for column in likely if column.key in LABEL_NAMES]
        or likely
    )
    if len(likely) > 1:
        raise teacher.error(
            f"the labels could be in any of {_listed(likely)}", "Pick one with --label-column"
        )
    if not likely:
        raise teacher.error(
            "no column holds known labels",
            "Name it with --label-column, or pass known rows as --answer-key; "
            "`procuregraph sample` writes a sheet of rows to label",
        )
    label = likely[0]
    if label.key not in LABEL_NAMES and label_identity(label.name) in map(
        label_identity, label.values
    ):
        raise _no_header(teacher, "--label-column")
    return label


def _infer_text(source: _Source, label: Column | None, key: _Source | None) -> Column:
    others = [column for column in source.columns if column is not label and column.values]
    prose = [column for column in others if column.is_prose or column.key == "text"]
    likely = [c for c in prose if not c.repeats or c.key in TEXT_NAMES] or prose
    likely = likely or [column for column in others if column.key in TEXT_NAMES]
    if key:
        likely = [c for c in likely if c.key in {other.key for other in key.columns}] or likely
    named = [column for column in likely if column.key in TEXT_NAMES]
    if len(named) == 1:
        longest = max(column.mean_length for column in likely)
        if named[0].key == "text" or named[0].mean_length == longest:
            return named[0]
    if len(likely) > 1:
        raise source.error(
            f"the text could be in any of {_listed(likely)}",
            "Pick one with --text-column, or repeat the flag to use several",
        )
    if not likely:
        raise source.error("no column holds text", "Add the text, or name it with --text-column")
    text = likely[0]
    reads_as_a_row = len(text.name.split()) > 3 or text.name.endswith(tuple(".?!\u3002\uff1f"))
    shared = key is not None and key.find(text.name) is not None
    if source.table.header_row and reads_as_a_row and not shared:
        raise _no_header(source, "--text-column")
    return text


def _no_header(source: _Source, flag: str) -> BadFile:
    return BadFile.at(
        source.table.name,
        "this looks like data, not a header. Add a row of column names above it, or, if it is "
        f"the header, name the column with {flag}.",
        source.table.header_row,
    )


def _listed(columns: Sequence[Column]) -> str:
    names = ", ".join(repr(column.name[:40]) for column in columns[:30])
    return names + (f" and {len(columns) - 30} more" if len(columns) > 30 else "")
