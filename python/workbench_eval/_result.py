"""The rows that a command gave."""

import html
import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import _ipc
from ._capsule import stream_capsule
from ._values import values

if TYPE_CHECKING:
    import pandas
    import polars

SHOWN_ROWS = 60
SHOWN_CHARACTERS = 200


class Result:
    """A table in memory, which holds no lock and can be read any number of times. Iterating gives a `dict` a row.

    `notices` has what the command said beside it, such as that a file was left out.
    """

    def __init__(self, stream: bytes, notices: Sequence[str] = ()) -> None:
        self._stream = stream
        self.notices = tuple(notices)

    @property
    def columns(self) -> list[str]:
        return [it.name for it in self._layout[0].children]

    def pl(self) -> "polars.DataFrame":
        """The rows as a Polars data frame."""
        import polars

        return polars.read_ipc_stream(io.BytesIO(self._stream)) if self._stream else polars.DataFrame()

    def df(self) -> "pandas.DataFrame":
        """The rows as a pandas data frame. Decimals, which DuckDB makes of sums, become floats, as in its own client."""
        import pandas

        schema, batches = self._layout
        if self._stream and find_spec("pyarrow"):
            import pyarrow

            frame: pandas.DataFrame = pyarrow.ipc.open_stream(self._stream).read_pandas(maps_as_pydicts="strict")
        else:
            cells: dict[str, list[Any]] = {name: [] for name in self.columns}
            for batch in batches:
                for column, found in zip(cells.values(), self._cells(batch), strict=True):
                    column += found
            frame = pandas.DataFrame(cells)
        for field in schema.children:
            is_number = field.format in "cCsSiIlLfg" or field.format.startswith("d:")
            if is_number and frame[field.name].dtype == object:
                frame[field.name] = frame[field.name].astype("float64")
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets DuckDB, Polars, pyarrow and any other library that knows Arrow read the rows."""
        return stream_capsule(self._stream, *self._layout)

    def __len__(self) -> int:
        return sum(it.length for it in self._layout[1])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self.columns
        for batch in self._layout[1]:
            for row in zip(*self._cells(batch), strict=True):
                yield dict(zip(names, row, strict=True))

    def __repr__(self) -> str:
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, self._count()])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(it)}</{tag}>" for it in cells) + "</tr>"

        titles, *rows = self._shown()
        table = f"<thead>{row('th', titles)}</thead><tbody>{''.join(row('td', it) for it in rows)}</tbody>"
        # The classes keep a notebook from reading the text between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{table}</table><p>{self._count()}</p></div>'

    @cached_property
    def _layout(self) -> tuple[_ipc.Field, list[_ipc.Array]]:
        return _ipc.read(self._stream)

    def _cells(self, batch: _ipc.Array) -> list[list[Any]]:
        return [values(self._stream, *it) for it in zip(self._layout[0].children, batch.children, strict=True)]

    def _shown(self) -> list[list[str]]:
        """The titles and the first rows."""
        rows: list[Any] = [self.columns, *(it.values() for it in islice(self, SHOWN_ROWS))]
        return [[_shown_cell(it) for it in row] for row in rows]

    def _count(self) -> str:
        if len(self) > SHOWN_ROWS:
            return f"The first {SHOWN_ROWS} of {len(self):,} rows"
        return "1 row" if len(self) == 1 else f"{len(self)} rows"


def _shown_cell(value: object) -> str:
    """Control characters are spelt out, so that what a model wrote cannot drive a terminal."""
    text = "NULL" if value is None else str(round(value, 6) or value) if isinstance(value, float) else str(value)
    if len(text) > SHOWN_CHARACTERS:
        text = text[:SHOWN_CHARACTERS] + "…"
    return "".join(it if it.isprintable() else repr(it)[1:-1] for it in text)
