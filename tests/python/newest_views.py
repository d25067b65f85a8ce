"""Prints each view whose rows differ between this DuckDB and that of the `workbench` command given, and then how many have rows."""

import json
import subprocess
import sys

import duckdb


def rounded(value):
    if isinstance(value, float):
        return float(f"{value:.9g}") + 0
    if isinstance(value, list):
        return [rounded(item) for item in value]
    if isinstance(value, dict):
        return {name: rounded(item) for name, item in value.items()}
    return value


def comparable(rows):
    return sorted(json.dumps(rounded(json.loads(row)), sort_keys=True) for row in rows)


def ours(sql):
    printed = subprocess.run([sys.argv[1], "query", "--format=json", sql], capture_output=True, check=True).stdout
    return [row["line"] for row in json.loads(printed)]


store = duckdb.connect("workbench.duckdb", read_only=True)
views = ours("select schema_name || '.' || view_name as line from duckdb_views() where not internal and schema_name <> 'internal'")
num_filled = 0
for view in views + sys.argv[2:]:
    sql = f"select to_json(rows)::varchar as line from {view} as rows"
    expected = comparable(ours(sql))
    found = comparable(row for (row,) in store.sql(sql).fetchall())
    num_filled += bool(expected)
    if found != expected:
        print(view, "differs:", sorted(set(expected) - set(found))[:1], sorted(set(found) - set(expected))[:1])
print(duckdb.__version__, num_filled)
