"""A workspace, whose methods are the commands."""

import datetime
import json
import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ._agent import Agent, run_agent
from ._command import WorkbenchError, execute, flags
from ._figures import Figure, Figures
from ._result import Result

StrPath = str | os.PathLike[str]


def open(path: StrPath = ".", *, store: StrPath | None = None, strict: bool = False) -> "Workspace":
    """Opens a workspace, and makes its folder if there is none. An empty one has the built-in tasks.

    `store` is its DuckDB file, if that is not `workbench.duckdb` in it. With `strict`, a file that cannot be used is
    an error and not a warning.
    """
    return Workspace(path, store=store, strict=strict)


class Workspace:
    """A folder of suites and runs. It holds nothing open, and each call answers from the files as they are then.

    Keyword arguments are the command's flags: `max_calls=9` is `--max-calls 9`, and `resume=True` is `--resume`.
    """

    def __init__(self, path: StrPath = ".", *, store: StrPath | None = None, strict: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        store = None if store is None else Path(store).expanduser().absolute()
        self._location = ["-C", str(self.path), *flags({"store": store, "strict": strict})]
        try:
            self.path.mkdir(exist_ok=True)
        except FileExistsError:
            raise WorkbenchError(f"`{path}` is a file, but a workspace is a folder") from None
        except OSError as cause:
            raise WorkbenchError(f"cannot make `{path}`: {cause.strerror}") from None

    def __repr__(self) -> str:
        return f"workbench_eval.open({str(self.path)!r})"

    def import_(self, *sources: StrPath, **options: object) -> None:
        """Takes in checkouts, suites, results files, logs or git URLs."""
        self._execute("import", *flags(options), "--", *(os.path.expanduser(it) for it in sources))

    def query(self, sql: str, parameters: Mapping[str, object] | Sequence[object] = (), /, **named: object) -> Result:
        """Runs SQL on the store, read-only. A mapping or keywords give the values of `$name`, and a list those of `?`."""
        if isinstance(parameters, str | bytes):
            raise TypeError("the parameters must be a mapping or a list")
        if not isinstance(parameters, Mapping):
            parameters = {str(at + 1): value for at, value in enumerate(parameters)}
        values = {name: _as_json(name, value) for name, value in {**parameters, **named}.items()}
        # A file has room for any values, and other users of the machine cannot see it as they can a command line.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".json") as file:
            json.dump(values, file)
            file.flush()
            return Result(*self._execute("query", "--format=arrow", f"--params={file.name}", given=sql))

    def evaluate(self, **options: object) -> Result:
        """The leaderboard. With `published=True`, that of a benchmark's authors."""
        return Result(*self._execute("evaluate", "--format=arrow", *flags(options)))

    def compare(self, *runs: str, **options: object) -> Result:
        """Tests whether runs really differ. Each is given by its id, its model, or enough of its id to tell."""
        return Result(*self._execute("compare", "--format=arrow", *flags(options), "--", *runs))

    def figures(self, **options: object) -> Figures:
        """Draws the figures, and leaves no file."""
        figures = Figures()
        with tempfile.TemporaryDirectory() as folder:
            _, notices = self._execute("figures", f"--output={folder}", *flags(options))
            for picture in sorted(Path(folder).glob("*.png")):
                png, svg, pdf, csv = (picture.with_suffix(it).read_bytes() for it in (".png", ".svg", ".pdf", ".csv"))
                figures[picture.stem] = Figure(picture.stem, png, svg.decode(), pdf, csv.decode())
        figures.notices = notices
        return figures

    def run(self, agent: Agent | str | Sequence[str] | None = None, **options: object) -> Result:
        """Runs a function or models on a suite, and gives the rows of `run_scores` for that.

        A function, plain or async, is called with each task's request and `Tools`, and returns its final answer.
        Its run is listed under `name`, or else under its own name. A text or a list of texts names models.
        """
        if not callable(agent):
            return Result(*self._execute("run", "--format=arrow", *flags({"model": agent}), *flags(options)))
        own_name = getattr(agent, "__name__", "")
        if options.get("name") is None:
            if not own_name.isidentifier():
                raise TypeError("this agent has no name of its own, so give `name`")
            rate = options.get("faults")
            options["name"] = f"{own_name}+faults-{rate}" if rate else own_name
        return Result(*run_agent(agent, [*self._location, "run", "--format=arrow", *flags(options)]))

    def command(self, *arguments: StrPath, **options: object) -> str:
        """Runs any other command, such as `command("explain", "my-agent", "email-003")`, and gives what it prints."""
        return self._execute(*(os.fspath(it) for it in arguments), *flags(options))[0].decode()

    def _execute(self, *arguments: str, given: str = "") -> tuple[bytes, tuple[str, ...]]:
        return execute([*self._location, *arguments], given)


def _as_json(name: str, value: object) -> object:
    """A parameter's value as JSON has it. DuckDB reads a date from its text."""
    # NumPy would give a time in nanoseconds as a number, and pandas a missing one as a word.
    if hasattr(value, "astype") and str(getattr(value, "dtype", "")) == "datetime64[ns]":
        value = value.astype("datetime64[us]")
    if isinstance(value, datetime.date) and value.isoformat() == "NaT":
        return None
    # NumPy's numbers, and the columns of data frames.
    for method in ("tolist", "to_list"):
        if hasattr(value, method):
            return _as_json(name, getattr(value, method)())
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_as_json(name, it) for it in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # JSON would not keep these exactly.
    is_too_large = isinstance(value, int) and not -(2**63) <= value < 2**64
    is_not_finite = isinstance(value, float) and not math.isfinite(value)
    if is_too_large or is_not_finite or not isinstance(value, str | int | float | None):
        raise TypeError(f"the parameter `{name}` cannot be {value!r}; give it as text, and cast it in the SQL")
    return value
