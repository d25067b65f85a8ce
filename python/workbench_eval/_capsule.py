"""Hands a result to another library through Arrow's C stream interface, without copying its columns.

The library calls back from any thread, and may do so while Python shuts down and empties its modules. So the
callbacks are never freed, and those that release something use no global name.
"""

import ctypes
import errno
import itertools
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, PYFUNCTYPE, Structure, addressof, c_char_p, c_int, c_int64, c_void_p, py_object, sizeof
from typing import Any

from ._ipc import Array, Field

NULLABLE = 2
CAPSULE_NAME = b"arrow_array_stream"
TAIL = [("release", c_void_p), ("private_data", c_void_p)]
FAMILY = [("children", c_void_p), ("dictionary", c_void_p)]


class ArrowSchema(Structure):
    _fields_ = (
        *[(name, c_char_p) for name in ("format", "name", "metadata")],
        *[(name, c_int64) for name in ("flags", "n_children")],
        *FAMILY,
        *TAIL,
    )


class ArrowArray(Structure):
    _fields_ = (
        *[(name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")],
        ("buffers", c_void_p),
        *FAMILY,
        *TAIL,
    )


class ArrowArrayStream(Structure):
    _fields_ = (*[(name, c_void_p) for name in ("get_schema", "get_next", "get_last_error")], *TAIL)


# What each structure that is not yet released needs to stay alive, by its `private_data`. Its children come first.
_held: dict[int, tuple[Any, ...]] = {}
_keys = itertools.count(1)
# The structure in each capsule, by the capsule's address.
_capsules: dict[int, ArrowArrayStream] = {}


def stream_capsule(stream: bytes, schema: Field, batches: list[Array]) -> object:
    exported = ArrowArrayStream(GET_SCHEMA, GET_NEXT, GET_LAST_ERROR, RELEASE_STREAM)
    _hold(exported, [], stream, schema, iter(batches))
    capsule = _new_capsule(addressof(exported), CAPSULE_NAME, DROP_CAPSULE)
    _capsules[id(capsule)] = exported
    return capsule


def _hold(owner: Structure, children: list[Any], *others: object) -> None:
    owner.private_data = key = next(_keys)
    _held[key] = (children, *others)


def _schema(field: Field) -> ArrowSchema:
    children = [_schema(it) for it in field.children]
    pointers = (c_void_p * len(children))(*map(addressof, children))
    texts = field.format.encode(), field.name.encode()
    flags = NULLABLE if field.is_nullable else 0
    exported = ArrowSchema(*texts, None, flags, len(children), addressof(pointers), None, RELEASE_SCHEMA)
    _hold(exported, children, pointers, texts)
    return exported


def _array(stream: bytes, array: Array) -> ArrowArray:
    children = [_array(stream, it) for it in array.children]
    pointers = (c_void_p * len(children))(*map(addressof, children))
    base = ctypes.cast(c_char_p(stream), c_void_p).value or 0
    buffers = (c_void_p * len(array.buffers))(*(base + start if size else ZEROS for start, size in array.buffers))
    if not array.null_count:
        buffers[0] = None
    sizes = array.length, array.null_count, 0, len(buffers), len(children)
    exported = ArrowArray(*sizes, addressof(buffers), addressof(pointers), None, RELEASE_ARRAY)
    _hold(exported, children, pointers, buffers, stream)
    return exported


def _next_array(stream: bytes, batches: Iterator[Array]) -> ArrowArray:
    batch = next(batches, None)
    # One that is already released marks the end.
    return _array(stream, batch) if batch else ArrowArray()


def _getter(make: Callable[[bytes, Field, Iterator[Array]], Structure]) -> int:
    def get(address: int, target: int) -> int:
        try:
            made = make(*_held[ArrowArrayStream.from_address(address).private_data][1:])
            ctypes.memmove(target, addressof(made), sizeof(made))
        except BaseException:  # noqa: BLE001
            # Nothing can be raised through C, and the library must not take this for the end of the rows.
            return errno.EINTR
        return 0

    return _for_ever(CFUNCTYPE(c_int, c_void_p, c_void_p)(get))


def _releasers() -> tuple[int, ...]:
    held, capsules = _held, _capsules

    def release(exported: Structure) -> None:
        # A child that the library has moved elsewhere is marked as released here.
        if exported.release:
            for child in held.pop(exported.private_data)[0]:
                release(child)
            exported.release = None

    def releaser(find: Callable[[int], Structure]) -> int:
        return _for_ever(CFUNCTYPE(None, c_void_p)(lambda address: release(find(address))))

    finders = ArrowSchema.from_address, ArrowArray.from_address, ArrowArrayStream.from_address, capsules.pop
    return tuple(releaser(it) for it in finders)


def _for_ever(thing: Any) -> int:
    """The address of a callback or a text that is never freed."""
    PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))(thing)
    return ctypes.cast(thing, c_void_p).value or 0


_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_for_ever(CAPSULE_NAME)
# An empty column may come with no offsets, but a library reads the first.
ZEROS = _for_ever(bytes(64))
LAST_ERROR = _for_ever(b"reading the result was interrupted")
GET_LAST_ERROR = _for_ever(CFUNCTYPE(c_void_p, c_void_p)(lambda _: LAST_ERROR))
GET_SCHEMA = _getter(lambda _stream, schema, _batches: _schema(schema))
GET_NEXT = _getter(lambda stream, _schema, batches: _next_array(stream, batches))
RELEASE_SCHEMA, RELEASE_ARRAY, RELEASE_STREAM, DROP_CAPSULE = _releasers()
