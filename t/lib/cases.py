"""Runs the cases of t/cases on a pair of engines.

    cases.py load ENGINE...          loads both sides of each case that the engine can hold
    cases.py run SOURCE TARGET       compares each case that both can hold, as a stream of records
    cases.py commands SOURCE TARGET  the same as command lines, and again with --strict

Unless a case has lag to excuse, a pass must come from the digest alone, with no search.
"""

import glob
import json
import os
import runpy
import subprocess
import sys
from dataclasses import dataclass, field

from engines import Table, Unsupported, engine, probe

KINDS = ("missing", "extra", "changed", "duplicate")
EXITS = {"PASS": 0, "FAIL": 1, "ERROR": 2}
FIELDS = {
    "--checks": ("checks", lambda text: text.split(",")),
    "--key": ("key_columns", lambda text: text.split(",")),
    "--exclude": ("exclude_columns", lambda text: text.split(",")),
    "--tolerate": ("tolerate", lambda text: text.split(",")),
    "--map": ("column_map", lambda text: dict(pair.split("=") for pair in text.split(","))),
    "--timestamp": ("timestamp_column", str),
    "--from": ("window_start", str),
    "--to": ("window_end", str),
    "--where": ("where", str),
    "--float-digits": ("float_digits", int),
    "--grace": ("grace_seconds", lambda text: int(text.removesuffix("h")) * 3600),
}


@dataclass
class Case:
    """Each of KINDS lists keys; a key is a tuple, or its only part. `exit` follows from them."""

    name: str
    source: Table
    target: Table  # None: there is no such table
    options: str = ""
    missing: list = field(default_factory=list)
    extra: list = field(default_factory=list)
    changed: list = field(default_factory=list)
    duplicate: list = field(default_factory=list)
    exit: int = None
    columns: list = None  # what the changed rows name between them
    reason: str = ""
    only: object = lambda source, target: True  # of the two engines' kinds

    def table_name(self, side):
        return self.name.replace("-", "_") + "_" + side

    def statements(self, database, side):
        table = getattr(self, side)
        try:
            return database.statements(self.table_name(side), table) if table else "\n"
        except Unsupported:
            return ""

    def has_lag(self):
        return "excused" in self.reason

    def rows(self):
        keys = [(kind, key) for kind in KINDS for key in getattr(self, kind)]
        keys = [(kind, key if isinstance(key, tuple) else (key,)) for kind, key in keys]
        return [(kind, [part if part is None else str(part) for part in key]) for kind, key in keys]


def values(kind, *each):
    """A table with one column, v, and ids from 1."""
    return Table(f"id int; v {kind}", list(enumerate(each, 1)))


def all_cases():
    for path in sorted(glob.glob(os.path.join(os.path.dirname(__file__), "../cases/*.py"))):
        yield from runpy.run_path(path, {"Case": Case, "Table": Table, "values": values})["CASES"]


def definition(case, source, target, options):
    record = {"v": 1, "kind": "definition", "check": case.name, "compare_columns": "*"}
    record["checks"] = ["schema_compatibility", "row_count", "row_checksum"]
    for side, database in (("source", source), ("target", target)):
        record[f"{side}_connection"] = database.place_of(case.name).url()
        record[f"{side}_table"] = case.table_name(side)
    words = iter(options)
    for word in words:
        if word in FIELDS:
            record[FIELDS[word][0]] = FIELDS[word][1](next(words))
        else:
            record[{"--rows": "print_rows", "--strict": "strict"}[word]] = True
    return json.dumps(record) + "\n"


def by_records(runs, source, target):
    """Yields what probe() would, for each case and list of options."""
    records = "".join(definition(case, source, target, options) for case, options in runs)
    done = subprocess.run(["ddprobe"], input=records.encode(), stdout=subprocess.PIPE, check=False)
    rows = []
    for record in map(json.loads, done.stdout.splitlines()):
        if record["kind"] == "row":
            rows.append(record)
        else:
            yield EXITS.get(record.get("status")), rows, record
            rows = []


def by_commands(runs, source, target):
    for case, options in runs:
        places = source.place_of(case.name), target.place_of(case.name)
        yield probe(*places, case.table_name("source"), case.table_name("target"), *options)


def problems(case, options, status, rows, result):
    wanted = sorted(case.rows(), key=repr)
    wanted_exit = case.exit if case.exit is not None else int(bool(wanted))
    wanted = wanted if "--rows" in options else []
    got = sorted(((row["diff"], row["key"]) for row in rows), key=repr)
    if (status, got) != (wanted_exit, wanted):
        yield f"exit {status} and {got}, not {wanted_exit} and {wanted}: {result.get('reason', result)}"
    if status == 0 and "rows" in result and not case.has_lag():
        yield f"the digests differed, though the rows do not: {result['reason']}"
    columns = sorted({name.lower() for row in rows for name in row.get("columns", [])})
    if wanted and case.columns is not None and columns != sorted(case.columns):
        yield f"columns {columns}, not {case.columns}"
    if case.reason.lower() not in (result.get("reason") or "").lower():
        yield f"no '{case.reason}' in the reason: {result.get('reason')}"


def run(means, source, target):
    cases = [case for case in all_cases() if case.only(source.kind, target.kind)]
    cases = [c for c in cases if c.statements(source, "source") and c.statements(target, "target")]
    runs = [(case, case.options.split() + ["--rows"]) for case in cases]
    if means is by_commands:
        runs += [(case, case.options.split() + ["--strict"]) for case in cases if not case.has_lag()]
    failed = not runs
    for (case, options), outcome in zip(runs, means(runs, source, target), strict=True):
        for problem in problems(case, options, *outcome):
            failed = True
            print(f"{case.name} {' '.join(options)}: {problem}")
    return int(failed)


def load(database):
    scripts = {}
    for case in all_cases():
        place = database.place_of(case.name)
        _, script = scripts.setdefault(place.url(), (place, []))
        script += [case.statements(place, side) for side in ("source", "target")]
    for place, script in scripts.values():
        place.execute("".join(script))


if __name__ == "__main__":
    if sys.argv[1] != "load":
        means = {"run": by_records, "commands": by_commands}[sys.argv[1]]
        sys.exit(run(means, engine(sys.argv[2]), engine(sys.argv[3])))
    for spec in sys.argv[2:]:
        load(engine(spec))
