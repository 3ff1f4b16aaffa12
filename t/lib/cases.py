"""Runs the cases of t/cases on a pair of engines.

    cases.py load ENGINE...          loads both sides of each case that the engine can hold
    cases.py run SOURCE TARGET       compares each case that both can hold, as a stream of records
    cases.py commands SOURCE TARGET  the same as command lines, and again with --strict

A last argument such as 2/3 runs only the second of every three, unless $DD_THOROUGH is set. Routes
that have an engine in common take different shares, so that the engine still meets every case.

Each case runs under --hash auto and under --hash client, and both must give its answer. Unless it
has lag to excuse or a rule that is wider than its hash, a pass must come from the digest alone.
"""

import glob
import json
import os
import runpy
import shlex
import subprocess
import sys
from dataclasses import dataclass, field, replace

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
    "--source-where": ("source_where", str),
    "--target-where": ("target_where", str),
    "--source-zone": ("source_zone", str),
    "--target-zone": ("target_zone", str),
    "--timestamp-unit": ("timestamp_unit", str),
    "--hash": ("hash", str),
    "--float-digits": ("float_digits", int),
    "--grace": ("grace_seconds", lambda text: int(text.removesuffix("h")) * 3600),
}
COLUMN_RULES = {"--source-expr": "source_expr", "--target-expr": "target_expr", "--within": "within"}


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
    says: str = ""  # in a note or a warning
    only: object = lambda source, target: True  # of the two engines' kinds
    hashed: str = ""  # where --hash auto must hash, between engines that can
    wide: bool = False  # equal rows may have different digests
    key_parts: slice = None  # the parts of a reported key that are checked
    mirrored: bool = False  # the two tables change sides

    def table_name(self, side):
        return self.name.replace("-", "_") + "_" + side

    def table_on(self, side):
        return {"source": "target", "target": "source"}[side] if self.mirrored else side

    def mirror(self):
        return replace(self, mirrored=True, missing=self.extra, extra=self.missing)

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


def pairs(name, kinds, equal, differ, options="", both_ways=True, as_key=True, **more):
    """Cases for two types, from (source, target) values that are equal and some that nearly are."""
    rows = [(None, None), *equal, *differ]
    source, target = (values(kind, *column) for kind, column in zip(kinds, zip(*rows)))
    ids = list(range(len(equal) + 2, len(rows) + 1))
    case = Case(name, source, target, options, **more)
    cases = [replace(case, changed=ids, columns=["v"])]
    cases.append(replace(case, options=f"{options} --strict --where id<{len(equal) + 2}"))
    if as_key:
        cases.append(replace(case, options=f"{options} --key v,id", missing=ids, extra=ids, key_parts=slice(1, 2)))
    return cases + [cases[0].mirror()] * both_ways


def all_cases():
    names = {"Case": Case, "Table": Table, "values": values, "pairs": pairs}
    for path in sorted(glob.glob(os.path.join(os.path.dirname(__file__), "../cases/*.py"))):
        yield from runpy.run_path(path, names)["CASES"]


def definition(case, source, target, options):
    record = {"v": 1, "kind": "definition", "check": case.name, "compare_columns": "*", "settle_seconds": 0}
    record["checks"] = ["schema_compatibility", "row_count", "row_checksum"]
    for side, database in (("source", source), ("target", target)):
        record[f"{side}_connection"] = database.place_of(case.name).url()
        record[f"{side}_table"] = case.table_name(case.table_on(side))
    words = iter(options)
    for word in words:
        if word in FIELDS:
            record[FIELDS[word][0]] = FIELDS[word][1](next(words))
        elif word in COLUMN_RULES:
            column, text = next(words).split("=", 1)
            record.setdefault("column_rules", {}).setdefault(column, {})[COLUMN_RULES[word]] = text
        else:
            record[{"--rows": "print_rows", "--strict": "strict"}[word]] = True
    return json.dumps(record) + "\n"


def by_records(runs, source, target):
    """Yields what probe() would, for each case and list of options."""
    records = "".join(definition(case, source, target, options) for case, options in runs)
    done = subprocess.run(["ddprobe"], input=records.encode(), capture_output=True, check=False)
    sys.stderr.buffer.writelines(line for line in done.stderr.splitlines(True) if b"warning:" not in line)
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
        tables = (case.table_name(case.table_on(side)) for side in ("source", "target"))
        yield probe(*places, *tables, *options)


def problems(case, options, status, rows, result):
    wanted = sorted(case.rows(), key=repr)
    wanted_exit = case.exit if case.exit is not None else int(bool(wanted))
    wanted = wanted if "--rows" in options else []
    got = sorted(((row["diff"], row["key"][case.key_parts or slice(None)]) for row in rows), key=repr)
    if (status, got) != (wanted_exit, wanted):
        yield f"exit {status} and {got}, not {wanted_exit} and {wanted}: {result.get('reason', result)}"
    if status == 0 and "rows" in result and not case.has_lag() and not case.wide:
        yield f"the digests differed, though the rows do not: {result['reason']}"
    columns = sorted({name.lower() for row in rows for name in row.get("columns", [])})
    if wanted and case.columns is not None and columns != sorted(case.columns):
        yield f"columns {columns}, not {case.columns}"
    has_no_rows_to_go_by = "--strict" in options and "--tolerate" in case.reason
    if not has_no_rows_to_go_by and case.reason.lower() not in (result.get("reason") or "").lower():
        yield f"no '{case.reason}' in the reason: {result.get('reason')}"
    said = " ".join(result.get("notes", []) + result.get("warnings", []))
    if case.says.lower() not in said.lower():
        yield f"no '{case.says}' in the notes and warnings: {said}"


def wrong_method(case, options, result, engines):
    wanted = "client" if "client" in options else case.hashed
    if wanted and all(each.can_hash for each in engines) and (result.get("hash") == "server") != (wanted == "server"):
        yield f"hashed by {result.get('hash')}, not by {wanted}"


def holds(database, case, side):
    return case.statements(database, case.table_on(side))


def runs_of(case, means):
    """The lists of options. Records try both methods, and command lines the digest alone."""
    options = shlex.split(case.options)
    yield options + ["--rows"]
    if means is by_records and "--hash" not in options:
        yield options + ["--rows", "--hash", "client"]
    if means is by_commands and not case.has_lag() and "--strict" not in options and not case.key_parts:
        yield options + ["--strict"]


def run(means, source, target, share="1/1"):
    cases = [case for case in all_cases() if case.only(source.kind, target.kind)]
    cases = [case for case in cases if holds(source, case, "source") and holds(target, case, "target")]
    runs = [(case, options) for case in cases for options in runs_of(case, means)]
    if not os.environ.get("DD_THOROUGH"):
        part, parts = map(int, share.split("/"))
        runs = runs[part - 1 :: parts]
    failed = not runs
    for (case, options), (status, rows, result) in zip(runs, means(runs, source, target), strict=True):
        found = [*problems(case, options, status, rows, result)]
        found += wrong_method(case, options, result, (source, target)) if status != 2 else []
        for problem in found:
            failed = True
            print(f"{case.name}{' mirrored' * case.mirrored} {' '.join(options)}: {problem}")
    return int(failed)


def load(database):
    scripts = {}
    for case in {case.name: case for case in all_cases()}.values():
        place = database.place_of(case.name)
        _, script = scripts.setdefault(place.url(), (place, []))
        script += [case.statements(place, side) for side in ("source", "target")]
    for place, script in scripts.values():
        place.execute(place.preamble + "".join(script))


if __name__ == "__main__":
    if sys.argv[1] != "load":
        means = {"run": by_records, "commands": by_commands}[sys.argv[1]]
        sys.exit(run(means, engine(sys.argv[2]), engine(sys.argv[3]), *sys.argv[4:]))
    for spec in sys.argv[2:]:
        load(engine(spec))
