"""Finds the columns in an Arrow IPC stream, without copying them.

Neither DuckDB nor pandas reads such a stream unless pyarrow is installed, and this package needs nothing installed.
It knows only what `--format arrow` writes: the types of `src/report/arrow_stream.rs`, uncompressed.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

# The numbers of the types in Arrow's Schema.fbs.
INT, FLOAT, DECIMAL, TIME, TIMESTAMP, FIXED_LIST, DURATION = 2, 3, 7, 9, 10, 16, 18
PLAIN_FORMATS = {4: "z", 5: "u", 6: "b", 8: "tdD", 12: "+l", 13: "+s", 17: "+m"}
UNITS = "smun"


@dataclass
class Field:
    name: str
    # The type, as Arrow's C data interface writes it.
    format: str
    is_nullable: bool
    children: list["Field"]


@dataclass
class Array:
    length: int
    null_count: int
    # Where each buffer starts in the stream, and its size.
    buffers: list[tuple[int, int]]
    children: list["Array"]


def read(stream: bytes) -> tuple[Field, list[Array]]:
    """The schema and the batches, each as a struct of the columns."""
    # A dry run prints nothing.
    if not stream:
        return Field("", "+s", False, []), []
    messages = _messages(stream)
    header, _ = next(messages)
    schema = Field("", "+s", False, [_field(it) for it in header.tables(1)])
    batches = []
    for header, body_start in messages:
        nodes = header.pairs(1)
        buffers = ((body_start + start, size) for start, size in header.pairs(2))
        columns = [_array(it, nodes, buffers) for it in schema.children]
        batches.append(Array(header.number(0, "q"), 0, [(0, 0)], columns))
    return schema, batches


class _Table:
    """A FlatBuffers table, whose fields are known by their slots."""

    def __init__(self, stream: bytes, reference: int) -> None:
        self.stream = stream
        self.start = self._follow(reference)

    def number(self, slot: int, code: str, default: int = 0) -> int:
        place = self._place(slot)
        return self._read(code, place) if place else default

    def table(self, slot: int) -> "_Table":
        return _Table(self.stream, self._place(slot))

    def text(self, slot: int) -> str:
        start, length = self._vector(slot)
        return self.stream[start : start + length].decode()

    def tables(self, slot: int) -> list["_Table"]:
        start, length = self._vector(slot)
        return [_Table(self.stream, start + 4 * at) for at in range(length)]

    def pairs(self, slot: int) -> Iterator[tuple[int, int]]:
        start, length = self._vector(slot)
        return struct.iter_unpack("<qq", self.stream[start : start + 16 * length])

    def _vector(self, slot: int) -> tuple[int, int]:
        place = self._place(slot)
        if not place:
            return 0, 0
        start = self._follow(place)
        return start + 4, self._read("I", start)

    def _place(self, slot: int) -> int:
        """Where a field is in the stream, or 0 if it is left out."""
        layout = self.start - self._read("i", self.start)
        entry = 4 + 2 * slot
        offset = self._read("H", layout + entry) if entry < self._read("H", layout) else 0
        return self.start + offset if offset else 0

    def _follow(self, reference: int) -> int:
        return reference + self._read("I", reference)

    def _read(self, code: str, place: int) -> int:
        return int(struct.unpack_from("<" + code, self.stream, place)[0])


def _messages(stream: bytes) -> Iterator[tuple[_Table, int]]:
    """Each message's header, and where its body starts."""
    start = 0
    while size := struct.unpack_from("<i", stream, start + 4)[0]:
        message = _Table(stream, start + 8)
        body_start = start + 8 + size
        yield message.table(2), body_start
        start = body_start + message.number(3, "q")


def _field(table: _Table) -> Field:
    format = _format(table.number(2, "B"), table.table(3))
    return Field(table.text(0), format, bool(table.number(1, "B")), [_field(it) for it in table.tables(5)])


def _format(kind: int, details: _Table) -> str:
    if kind == INT:
        letter = {8: "c", 16: "s", 32: "i", 64: "l"}[details.number(0, "i")]
        return letter if details.number(1, "B") else letter.upper()
    if kind == FLOAT:
        return "efg"[details.number(0, "h")]
    if kind == DECIMAL:
        return f"d:{details.number(0, 'i')},{details.number(1, 'i')}"
    if kind == TIME:
        return "tt" + UNITS[details.number(0, "h", default=1)]
    if kind == TIMESTAMP:
        return f"ts{UNITS[details.number(0, 'h')]}:{details.text(1)}"
    if kind == DURATION:
        return "tD" + UNITS[details.number(0, "h", default=1)]
    if kind == FIXED_LIST:
        return f"+w:{details.number(0, 'i')}"
    return PLAIN_FORMATS[kind]


def _array(field: Field, nodes: Iterator[tuple[int, int]], buffers: Iterator[tuple[int, int]]) -> Array:
    length, null_count = next(nodes)
    num_buffers = {"u": 3, "z": 3, "+s": 1, "+w": 1}.get(field.format[:2], 2)
    own_buffers = [next(buffers) for _ in range(num_buffers)]
    return Array(length, null_count, own_buffers, [_array(it, nodes, buffers) for it in field.children])
