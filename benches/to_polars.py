"""Times all of `items` into Polars, through `workbench_eval` and through DuckDB's own client, which take turns.

python benches/to_polars.py WORKSPACE. `cargo bench --bench python` runs this on a million generated episodes.
"""

import statistics
import sys
import time

import duckdb
import polars
import workbench_eval
from polars.testing import assert_frame_equal

SQL = "select * from items"
TARGET = 2
workspace = workbench_eval.open(sys.argv[1])


def ours() -> polars.DataFrame:
    return workspace.query(SQL).pl()


def duckdbs() -> polars.DataFrame:
    with duckdb.connect(workspace.path / "workbench.duckdb", read_only=True) as connection:
        return connection.sql(SQL).pl()


items = ours().sort("episode_id")
assert_frame_equal(items, duckdbs().sort("episode_id"))
print(f"{len(items)} items, of which {items['score'].sum():.0f} are correct")

seconds: tuple[list[float], list[float]] = ([], [])
for _ in range(3):
    for job, times in zip((ours, duckdbs), seconds, strict=True):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
work, unit = map(statistics.median, seconds)
print(f"{work:.2f} s, and {unit:.2f} s in DuckDB's client: a ratio of {work / unit:.2f}, whose target is {TARGET}")
