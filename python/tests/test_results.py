import gc
import os
import pty
import subprocess
import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pytest

from workbench_eval import WorkbenchError, Workspace, _capsule

# Each SQL expression, and its value in Python.
VALUES = {
    "true": True,
    "-3::tinyint": -3,
    "255::utinyint": 255,
    "-5000000000": -5_000_000_000,
    "18446744073709551615::ubigint": 2**64 - 1,
    "0.5::float": 0.5,
    "0.1::double": 0.1,
    "-1.25": Decimal("-1.25"),
    "7::hugeint": 7,
    "'é😀'": "é😀",
    "''": "",
    r"'\xFF'::blob": b"\xff",
    "'x'::enum('x')": "x",
    "date '1969-12-31'": date(1969, 12, 31),
    "time '01:02:03'": time(1, 2, 3),
    "timestamp '2024-02-29 01:02:03.000004'": datetime.fromisoformat("2024-02-29 01:02:03.000004"),
    "timestamptz '2024-02-29 01:00:00+01'": datetime(2024, 2, 29, tzinfo=timezone.utc),
    "interval 36 hours": timedelta(hours=36),
    "['a', null]": ["a", None],
    "[]::integer[]": [],
    "{'a': [{'b': 1}]}": {"a": [{"b": 1}]},
    "map {'k': 2}": {"k": 2},
}
# Three batches, in which every other row is null.
EVERY_TYPE = "select {} from range(5000) order by range".format(
    ", ".join(f"if(range % 2 = 0, {it}, null) as c{at}" for at, it in enumerate(VALUES))
)


def test_every_type_reaches_every_library(built_in: Workspace) -> None:
    result = built_in.query(EVERY_TYPE)
    rows = list(result)
    assert len(result) == len(rows) == 5000
    assert list(rows[4998].values()) == list(VALUES.values())
    assert set(rows[4999].values()) == {None}

    table = pyarrow.table(result)
    table.validate(full=True)
    assert table.to_pylist(maps_as_pydicts="strict") == rows
    assert result.pl().equals(polars.DataFrame(result))
    assert result.df().shape == (5000, len(VALUES))
    assert duckdb.sql("select count(*), sum(c8), max(c9) from result").fetchall() == [(5000, 17500, "é😀")]
    assert list(built_in.query("select [1, 2]::integer[2] as pair")) == [{"pair": [1, 2]}]


def test_a_result_with_no_rows_has_its_columns(built_in: Workspace) -> None:
    result = built_in.query("select model, score from items where false")
    assert list(result.df()) == result.pl().columns == pyarrow.table(result).column_names == ["model", "score"]
    assert "0 rows" in result._repr_html_()


def test_what_a_library_took_outlives_the_result_and_is_then_freed(built_in: Workspace) -> None:
    gc.collect()
    held_before = len(_capsule._held)
    result = built_in.query("select 'row ' || range as text, range from range(3000) order by range")
    column = pyarrow.table(result)["text"]
    result.__arrow_c_stream__()
    del result
    gc.collect()
    assert column[2999].as_py() == "row 2999"
    del column
    assert len(_capsule._held) == held_before


@pytest.mark.parametrize(
    ("library", "check"),
    [
        (
            "duckdb",
            "kept = duckdb.sql('select sum(c8), max(c9) from result'); assert kept.fetchall() == [(17500, 'é😀')]",
        ),
        (
            "pandas",
            "kept = result.df(); assert (kept.c8.sum(), kept.c8.dtype, kept.c9[0]) == (17500, 'float64', 'é😀')",
        ),
        ("polars", "kept = polars.DataFrame(result); assert kept.equals(result.pl()) and kept['c8'].sum() == 17500"),
    ],
    ids=["duckdb", "pandas", "polars"],
)
def test_each_library_needs_no_other(built_in: Workspace, library: str, check: str) -> None:
    others = {"duckdb", "pandas", "polars", "pyarrow"} - {library}
    script = f"""import sys; sys.modules.update(dict.fromkeys({others}))
import {library}, workbench_eval
result = workbench_eval.open(sys.argv[1]).query(sys.argv[2])
{check}"""
    # The library still has the rows when Python shuts down, which must be quiet.
    finished = subprocess.run(
        [sys.executable, "-c", script, built_in.path, EVERY_TYPE], capture_output=True, check=False
    )
    assert (finished.returncode, finished.stderr) == (0, b"")


def test_values_are_parameters(built_in: Workspace) -> None:
    text = "'); select error('spliced'); --" + "x" * 200_000
    sql = "select $text as text, 3 > $n as more, date '2024-01-02' > $day as later"
    result = built_in.query(sql, {"text": text, "n": 2.6}, day=date(2024, 1, 1))
    assert list(result) == [{"text": text, "more": True, "later": True}]
    sql = "select 'a' in $names as part, $text in $names as whole, 'a' in $none as found -- the end"
    result = built_in.query(sql, names=polars.Series(["ab", text]), none=[], text=text)
    assert list(result) == [{"part": False, "whole": True, "found": False}]
    assert len(built_in.query("from items where model = ? limit ?;", ["scripted-reference", 3])) == 3
    result = built_in.query("select $a as a, $b as b", a=numpy.datetime64("2026-01-02", "ns"), b=pandas.NaT)
    assert list(result) == [{"a": "2026-01-02T00:00:00", "b": None}]
    with pytest.raises(TypeError, match="`n` cannot be nan"):
        built_in.query("select $n", n=float("nan"))


def test_tables_and_figures_show_in_a_notebook(built_in: Workspace) -> None:
    result = built_in.query("""select '<script>' || chr(27) as "<b>" from range(100)""")
    page = result._repr_html_()
    assert "<th>&lt;b&gt;</th>" in page and r"<td>&lt;script&gt;\x1b</td>" in page and "60 of 100 rows" in page
    assert "\x1b" not in repr(result)

    assert {it["model"]: it["correct"] for it in built_in.evaluate()}["scripted-do-nothing"] == 124
    assert next(iter(built_in.compare("scripted-reference", "scripted-do-nothing")))["is_supported"]
    figures = built_in.figures()
    assert figures["cost_vs_accuracy"]._repr_png_().startswith(b"\x89PNG")
    assert figures._repr_html_().count("<img") == len(figures)


def test_errors_and_notices_are_the_commands_own(workspace: Workspace, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(WorkbenchError, match=r"(?s)^there is no run or model `--check`.*hint: choose from"):
        workspace.compare("--check", "scripted-reference")
    with pytest.raises(WorkbenchError, match="--no-such-flag") as usage:
        workspace.evaluate(no_such_flag=True)
    assert usage.value.status == 2
    with pytest.raises(WorkbenchError, match="`models` is empty"):
        workspace.evaluate(models=[])
    # This one comes after rows have been sent. If another of DuckDB's threads meets it, DuckDB may report only the stop.
    with pytest.raises(WorkbenchError, match="too late|failed part-way"):
        workspace.query("select if(range < 900000, range, error('too late')) from range(1000000)")

    (workspace.path / "data").mkdir(exist_ok=True)
    (workspace.path / "data/models.csv").write_text("model,input_usd_per_mtok\nmine,cheap\n")
    (notice,) = workspace.query("select 1").notices
    assert "models.csv" in notice and notice in capsys.readouterr().err


def test_a_result_leaves_the_store_free(workspace: Workspace) -> None:
    rows = iter(workspace.query("from items"))
    next(rows)
    duckdb.connect(workspace.path / "workbench.duckdb", read_only=False).close()


def test_a_stream_is_refused_on_a_terminal(built_in: Workspace) -> None:
    binary = os.environ.get("WORKBENCH_BIN") or Path(sys.executable).with_name("workbench")
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "wb") as output:
        command = [binary, "-C", built_in.path, "query", "--format=arrow", "select 1"]
        finished = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    assert finished.returncode == 1 and b"a pipe or a file" in finished.stderr
