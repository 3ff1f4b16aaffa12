"""A seeded property test of ddprobe --repair-sql, on every pair of the engines given.

    repair.py ROUNDS SOURCE,... TARGET,...

Each pair gets one damaged table of each shape, with a column of every type that both engines have.
The script must make the pair pass, change nothing when it is run again, and change nothing in a
target that has moved on. $DD_SEED is the first round's seed; a failure names its own.
"""

import os
import random
import subprocess
import sys

from engines import Table, engine, probe
from property import GENERATORS, PIECES, Column, same

HOSTILE = PIECES + ["\r\n", "\x1b[2J", "'); DROP TABLE t; --", "\\q", "$1", ":v", "/*", "\u202e", "`", ";\n", "\x1a"]

# The key's columns, a function from a row's number to its key, and whether an index keeps it unique.
SHAPES = {
    "plain": ([("k", "bigint")], lambda n: (n * 3 - 9,), True),
    "composite": ([("k", "int"), ("j", "varchar")], lambda n: (n % 3, f"{HOSTILE[n % len(HOSTILE)]}#{n}"), True),
    "loose": ([("k", "int"), ("j", "varchar")], lambda n: (n // 2 % 5 or None, f"é{n // 10}" if n > 9 else None), False),
    "keyless": ([], lambda n: (), False),
}  # fmt: skip


class Trial:
    def __init__(self, rng, name, shape, source, target):
        self.rng, self.name = rng, name
        self.key_columns, self.key_of, self.unique = SHAPES[shape]
        columns = [Column(rng, f"c{i}", kind, (source, target)) for i, kind in enumerate(GENERATORS)]
        self.columns = [column for column in columns if column.sides]
        self.source_rows = [self.row(n) for n in range(30)]
        if not self.unique:
            self.source_rows += rng.choices(self.source_rows, k=6)
        self.target_rows = [each for row in self.source_rows for each in self.spoil(row)]
        self.target_rows += [self.row(n) for n in range(30, 33)]

    def value(self, kind):
        if self.rng.random() < 0.1:
            return None
        if kind == "text":
            return "".join(self.rng.choices(HOSTILE, k=self.rng.randrange(5)))
        return GENERATORS[kind](self.rng)

    def row(self, number):
        """Its key, its version, and the rest."""
        return (*self.key_of(number), 1, *(self.value(column.kind) for column in self.columns))

    def spoil(self, row):
        first = len(self.key_columns) + 1
        changed = row[:first] + tuple(
            self.value(c.kind) if self.rng.random() < 0.3 else value for c, value in zip(self.columns, row[first:])
        )
        fates = [[row], [row], [], [changed], [changed]]
        return self.rng.choice(fates + ([] if self.unique else [[row] * 2, [row, changed], [changed] * 3]))

    def later_rows(self):
        """A target in which no row that the script saw, and no absence of one, is left as it was."""
        width = len(self.key_columns)
        rows = self.source_rows + self.target_rows * 2
        if not width:
            return rows
        rows = [(*row[:width], 2, *row[width + 1 :]) for row in rows]
        return list({row[:width]: row for row in rows}.values()) if self.unique else rows

    def table(self, side, rows):
        """A value is always written in the same way, so that equal rows make equal tables."""
        columns = [(*column, same) for column in (*self.key_columns, ("version", "int"))]
        columns += [(column.name, *column.sides[side]) for column in self.columns]
        rows = [
            [v if v is None else write(random.Random(str(v)), v) for v, (_, _, write) in zip(row, columns)]
            for row in rows
        ]
        key = ",".join(name for name, _ in self.key_columns) if self.unique else ""
        return Table([column[:2] for column in columns], rows, key)

    def options(self):
        return ["--key", "k,j"] if self.key_columns and not self.unique else []


def repair_sql(source, target, trial):
    command = ["ddprobe", "--source", source.url(), "--target", target.url(), "--repair-sql", *trial.options()]
    command += ["--settle", "0"]
    command += ["--table", trial.name + "_source", "--target-table", trial.name + "_target"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    script = done.stdout.decode()
    comments = [line for line in script.split("\n") if line.startswith("--") and "note:" not in line]
    assert done.returncode == 1, f"{trial.name}: status {done.returncode}: {comments[-3:]}"
    assert not set(script) & set("\r\x1b\x1a\u202e"), f"{trial.name}: the script has a control character"
    return script


def assert_equal_tables(source, target, trial, suffix, when):
    status, rows, result = probe(
        source, target, trial.name + suffix, trial.name + "_target", "--strict", "--values", *trial.options()
    )
    assert status == 0, f"{trial.name}, {trial.columns}, {when}: {result.get('reason')} {rows[:2]}"


def check_pair(seed, source, target):
    rng = random.Random(seed)
    prefix = f"r{seed}_{source.kind}_{target.kind}_"
    trials = [Trial(rng, prefix + shape, shape, source, target) for shape in SHAPES]

    def load(database, suffix, side, rows_of):
        return "".join(database.statements(each.name + suffix, each.table(side, rows_of(each))) for each in trials)

    source.execute(load(source, "_source", 0, lambda each: each.source_rows))
    target.execute(load(target, "_target", 1, lambda each: each.target_rows))
    script = "".join(repair_sql(source, target, each) for each in trials)
    for when in ("once", "twice"):
        target.run_script(script)
        for each in trials:
            assert_equal_tables(source, target, each, "_source", f"applied {when}")

    drops = "".join(f"DROP TABLE {target.name(each.name + '_target')};\n" for each in trials)
    target.execute(drops + load(target, "_target", 1, Trial.later_rows) + load(target, "_later", 1, Trial.later_rows))
    target.run_script(script)
    for each in trials:
        assert_equal_tables(target, target, each, "_later", "applied late")


def main(rounds, source_specs, target_specs):
    first = int(os.environ.get("DD_SEED", "1"))
    sources = [engine(spec) for spec in source_specs.split(",")]
    targets = [engine(spec) for spec in target_specs.split(",")]
    for seed in range(first, first + int(rounds)):
        for source in sources:
            for target in targets:
                check_pair(seed, source, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
