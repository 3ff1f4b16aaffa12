"""Runs the cases of t/cases on a pair of engines.

    cases.py load ENGINE...     loads both sides of each case that the engine can hold
    cases.py run SOURCE TARGET  compares each case that both can hold, with and without --rows
    cases.py run SOURCE TARGET N  only every Nth, from $DD_SEED on, unless $DD_THOROUGH is set
"""

import glob
import os
import runpy
import sys
from dataclasses import dataclass, field

from engines import Table, Unsupported, engine, probe

KINDS = ("missing", "extra", "changed", "duplicate")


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


def problems(case, source, target):
    arguments = (source, target, case.table_name("source"), case.table_name("target"))
    wanted = sorted(case.rows(), key=repr)
    wanted_exit = case.exit if case.exit is not None else int(bool(wanted))
    status, rows, result = probe(*arguments, "--rows", *case.options.split())
    got = sorted(((row["diff"], row["key"]) for row in rows), key=repr)
    if (status, got) != (wanted_exit, wanted):
        yield f"exit {status} and {got}, not {wanted_exit} and {wanted}: {result.get('reason', result)}"
    columns = sorted({name.lower() for row in rows for name in row.get("columns", [])})
    if case.columns is not None and columns != sorted(case.columns):
        yield f"columns {columns}, not {case.columns}"
    if case.reason.lower() not in (result.get("reason") or "").lower():
        yield f"no '{case.reason}' in the reason: {result.get('reason')}"
    # Where no lag is to be excused, the digest alone must give the same verdict.
    alone = [] if "excused" in case.reason else ["--strict"]
    status, rows, result = probe(*arguments, *alone, *case.options.split())
    if (status, rows) != (wanted_exit, []):
        yield f"without --rows, exit {status}, not {wanted_exit}: {result.get('reason', result)}"


def run(source, target, step=1):
    ran = failed = 0
    step = 1 if os.environ.get("DD_THOROUGH") else step
    for case in list(all_cases())[int(os.environ.get("DD_SEED", "1")) % step :: step]:
        holds = case.statements(source, "source") and case.statements(target, "target")
        if holds and case.only(source.kind, target.kind):
            ran += 1
            for problem in problems(case, source, target):
                failed += 1
                print(f"{case.name}: {problem}")
    print(f"{ran} cases ran")
    return 1 if failed or not ran else 0


def load(database):
    sides = ("source", "target")
    database.execute("".join(c.statements(database, side) for c in all_cases() for side in sides))


if __name__ == "__main__":
    if sys.argv[1] == "run":
        sys.exit(run(engine(sys.argv[2]), engine(sys.argv[3]), *map(int, sys.argv[4:])))
    for spec in sys.argv[2:]:
        load(engine(spec))
