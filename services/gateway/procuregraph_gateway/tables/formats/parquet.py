"""Parquet, a batch at a time."""

import io
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cells import label_identity
from ..header import Row
from ..inputs import MAX_BYTES, MAX_ROWS, BadFile, File, too_large, too_many_rows
from .table import AddedColumn, LabelColumn, Table

_BATCH_ROWS = 4_096
_GROUP_ROWS = 16 * _BATCH_ROWS


class Parquet(Table):
    def __init__(self, file: File) -> None:
        self.name = file.name
        self._content = pa.py_buffer(bytes(file.content))
        with self._reading():
            self._file = pq.ParquetFile(self._content)
            self.header = list(self._file.schema_arrow.names)
            if self._file.metadata.num_rows > MAX_ROWS:
                raise too_many_rows(self.name)
            self._check_unpacked_size()

    def rows(self) -> Iterator[Row]:
        for first, batch in self._batches(_BATCH_ROWS):
            columns = [_as_text(column) for column in batch.columns]
            yield from enumerate(map(list, zip(*columns, strict=True)), first)

    def filled(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn] = ()
    ) -> list[bytes]:
        kind = self._label_type(column, set(labels.values()))
        schema = self._schema(column, kind)
        for extra in added:
            schema = schema.append(pa.field(extra.name, _added_type(extra)))
        out = io.BytesIO()
        with pq.ParquetWriter(out, schema) as writer:
            for first, batch in self._batches(_GROUP_ROWS):
                numbers = range(first, first + len(batch))
                new = _array(labels, numbers, pa.string())
                arrays = batch.columns
                if column.index == len(arrays):
                    arrays.append(new)
                else:
                    old = arrays[column.index]
                    if old.type != kind:
                        old = pa.array([cell or None for cell in _as_text(old)], pa.string())
                    plain = kind.value_type if pa.types.is_dictionary(kind) else kind
                    merged = pc.coalesce(new.cast(plain), old.cast(plain))
                    arrays[column.index] = merged.cast(kind)
                arrays += [_array(extra.cells, numbers, _added_type(extra)) for extra in added]
                writer.write_batch(pa.record_batch(arrays, schema=schema))
        return [out.getvalue()]

    def excerpt(self, column: LabelColumn, numbers: Collection[int]) -> bytes:
        schema = self._schema(column, pa.string())
        batches = []
        for first, batch in self._batches(_BATCH_ROWS):
            chosen = batch.filter([first + i in numbers for i in range(len(batch))])
            arrays = chosen.columns
            arrays[column.index : column.index + 1] = [pa.nulls(len(chosen), pa.string())]
            batches.append(pa.record_batch(arrays, schema=schema))
        out = io.BytesIO()
        pq.write_table(pa.Table.from_batches(batches, schema), out)
        return out.getvalue()

    def check_writable(self, column: LabelColumn, labels: Collection[str]) -> list[str]:
        types = self._file.schema_arrow.types
        if column.index < len(types) and pa.types.is_nested(types[column.index]):
            problem = f"{column.name!r} holds lists or records. Pass another --label-column."
            raise BadFile.at(self.name, problem)
        return []

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            problem = "it is damaged, or is not a Parquet file. Export it again."
            raise BadFile.at(self.name, problem) from None

    def _batches(self, size: int) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Batches, each with the number of its first row."""
        first, unpacked = 1, 0
        with self._reading():
            for batch in self._file.iter_batches(size, use_threads=False):
                batch.validate(full=True)
                unpacked += sum(
                    (array.indices if pa.types.is_dictionary(array.type) else array).nbytes
                    for array in batch.columns
                )
                # Twice the limit leaves room for offsets, which the first check does not count.
                if unpacked > 2 * MAX_BYTES:
                    raise too_large(self.name, " once unpacked")
                yield first, batch
                first += len(batch)

    def _check_unpacked_size(self) -> None:
        """A dictionary lets a small file repeat a long value: add up lengths, and expand none."""
        metadata = self._file.metadata
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        if sum(group.total_byte_size for group in groups) > MAX_BYTES:
            raise too_large(self.name, " once unpacked")
        flat = {leaf.path for leaf in self._file.schema if self.header.count(leaf.path) == 1}
        packed = pq.ParquetFile(self._content, read_dictionary=flat)
        size = 0
        for index, group in enumerate(groups):
            for chunk in map(group.column, range(group.num_columns)):
                if (
                    chunk.physical_type == "BYTE_ARRAY"
                    and chunk.path_in_schema in flat
                    and chunk.has_dictionary_page
                    and not any(name.startswith("DELTA") for name in chunk.encodings)
                ):
                    for array in packed.read_row_group(index, [chunk.path_in_schema])[0].chunks:
                        if pa.types.is_dictionary(array.type):
                            lengths = pc.binary_length(array.dictionary).take(array.indices)
                            size += pc.sum(lengths, min_count=0).as_py()
                else:
                    size += chunk.total_uncompressed_size
                if size > MAX_BYTES:
                    raise too_large(self.name, " once unpacked")

    def _label_type(self, column: LabelColumn, labels: set[str]) -> pa.DataType:
        """The column's own type if it can hold every label, and otherwise text."""
        if column.index < len(self.header):
            kind = self._file.schema_arrow.field(column.index).type
            if pa.types.is_dictionary(kind):
                kind = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
            with suppress(pa.ArrowException):
                back = _as_text(pa.array(list(labels), pa.string()).cast(kind))
                if list(map(label_identity, back)) == list(map(label_identity, labels)):
                    return kind
        return pa.string()

    def _schema(self, column: LabelColumn, kind: pa.DataType) -> pa.Schema:
        schema = self._file.schema_arrow
        if column.index == len(schema):
            return schema.append(pa.field(column.name, kind))
        field = schema.field(column.index)
        if field.type != kind and (pandas := schema.pandas_metadata):
            # pandas would otherwise convert the column back to the type that it once had.
            pandas["columns"] = [c for c in pandas["columns"] if c["name"] != field.name]
            schema = schema.with_metadata(schema.metadata | {b"pandas": json.dumps(pandas)})
        return schema.set(column.index, field.with_type(kind).with_nullable(True))


def _added_type(column: AddedColumn) -> pa.DataType:
    return pa.float64() if column.numeric else pa.string()


def _array(cells: Mapping[int, str | float], numbers: range, kind: pa.DataType) -> pa.Array:
    return pa.array([cells.get(number) for number in numbers], kind)


def _as_text(array: pa.Array) -> list[str]:
    """Values with no form as text, such as lists and images, read as blank."""
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
    try:
        cells: list[str] = array.cast(pa.string()).fill_null("").to_pylist()
    except pa.ArrowException:
        return [""] * len(array)
    return cells
