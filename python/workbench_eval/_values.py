"""Turns Arrow columns into Python's values."""

from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import pairwise
from typing import Any

from ._ipc import Array, Field

# For each of Arrow's formats of a number, that of a `memoryview`.
NUMBERS = dict(zip("cCsSiIlLfg", "bBhHiIqQfd", strict=True))
NANOSECONDS = {"s": 10**9, "m": 10**6, "u": 10**3, "n": 1}
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def values(stream: bytes, field: Field, array: Array) -> list[Any]:
    validity, *buffers = (memoryview(stream)[start : start + size] for start, size in array.buffers)
    children = [values(stream, *it) for it in zip(field.children, array.children, strict=True)]
    cells = _cells(field, array.length, buffers, children) if array.length else []
    if not array.null_count:
        return cells
    return [cell if is_valid else None for cell, is_valid in zip(cells, _bits(validity, array.length), strict=True)]


def _cells(field: Field, length: int, buffers: list[memoryview], children: list[list[Any]]) -> list[Any]:
    """A value for each row. That of a null means nothing."""
    format = field.format
    if format in NUMBERS:
        return _numbers(buffers[0], NUMBERS[format], length)
    if format == "b":
        return _bits(buffers[0], length)
    if format == "+s":
        # An unnamed struct, such as `(1, 2)`, has fields that are all named alike.
        names = [it.name or str(at + 1) for at, it in enumerate(field.children)]
        return [dict(zip(names, row, strict=True)) for row in zip(*children, strict=True)]
    if format.startswith("+w:"):
        size = int(format[3:])
        return [children[0][at * size : (at + 1) * size] for at in range(length)]
    if format.startswith("d:"):
        scale = format.split(",")[1]
        wholes = (int.from_bytes(buffers[0][16 * at : 16 * at + 16], "little", signed=True) for at in range(length))
        return [Decimal(f"{it}E-{scale}") for it in wholes]
    if format.startswith("t"):
        convert = _time_reader(format)
        return [convert(it) for it in _numbers(buffers[0], "i" if format == "tdD" else "q", length)]

    spans = pairwise(_numbers(buffers[0], "i", length + 1))
    if format == "+l":
        return [children[0][start:end] for start, end in spans]
    if format == "+m":
        return [_mapping([tuple(it.values()) for it in children[0][start:end]]) for start, end in spans]
    content = bytes(buffers[1])
    if format == "u":
        return [content[start:end].decode() for start, end in spans]
    return [content[start:end] for start, end in spans]


def _numbers(buffer: memoryview, code: Any, length: int) -> list[Any]:
    numbers: list[Any] = buffer.cast(code)[:length].tolist()
    return numbers


def _bits(buffer: memoryview, length: int) -> list[bool]:
    return [bool(buffer[at >> 3] >> (at & 7) & 1) for at in range(length)]


def _mapping(entries: list[tuple[Any, ...]]) -> object:
    """A map as a `dict`, or as a list of pairs if its keys cannot be a dict's."""
    return entries if any(isinstance(it[0], list | dict) for it in entries) else dict(entries)


def _time_reader(format: str) -> Callable[[int], object]:
    """What is beyond Python's years, such as `infinity`, becomes its first or last moment, as in DuckDB's client."""
    if format == "tdD":
        return lambda days: date.fromordinal(min(max(EPOCH.toordinal() + days, 1), date.max.toordinal()))

    def span(count: int) -> timedelta:
        return timedelta(microseconds=count * NANOSECONDS[format[2]] // 1000)

    def moment(count: int) -> datetime:
        try:
            found = EPOCH + span(count)
        except OverflowError:
            found = datetime.max if count > 0 else datetime.min
        return found.replace(tzinfo=None if format.endswith(":") else timezone.utc)

    if format.startswith("tt"):
        return lambda count: moment(count).time()
    return span if format.startswith("tD") else moment
