"""Seeded property tests over random pairs of engines.

    property.py tables TRIALS SOURCE,... TARGET,...  the rows reported are the rows damaged
    property.py doubles COUNT SOURCE,... TARGET,...  doubles agree everywhere, to the last bit

$DD_SEED is the first trial's seed; a failure names its own.
"""

import datetime
import decimal
import math
import os
import random
import struct
import sys
import uuid
from collections import Counter

from engines import Table, engine, probe

EPOCH = datetime.datetime(2026, 1, 1)
PIECES = ["", " ", "a", "A", "é", "😀", "|", "'", '"', "\\", "\n", "\t", "NULL", "~", "0", "%", "ß"]
ALL_CHECKS = "row_count,distinct_key_count,min_key,max_key,row_checksum,schema_compatibility"


def double(rng):
    """Any finite double: half by their bits, the rest near powers of two or subnormal."""
    bits = rng.getrandbits(63) % (0x7FF << 52)
    shape = rng.random()
    if shape < 0.3:
        bits = max(1, (bits >> 52 << 52) + rng.choice([-2, -1, 0, 1]))
    elif shape < 0.4:
        bits = max(1, bits >> rng.randrange(11, 63))
    elif shape < 0.41:
        bits = (0x7FF << 52) - rng.randrange(1, 4)
    return struct.unpack("d", struct.pack("q", bits))[0] * rng.choice([-1, 1])


def moment(rng, span):
    micros = rng.choice([0, 0, 500000, rng.randrange(10**6)])
    return str(EPOCH + datetime.timedelta(seconds=rng.randint(*span), microseconds=micros))


def words(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(4)))


# Equal texts are equal values, and unequal texts unequal values.
GENERATORS = {
    "int": lambda r: r.choice([0, -1, 2**31 - 1, r.randint(-99, 99)]),
    "bigint": lambda r: r.choice([-(2**63), 2**63 - 1, 2**32, r.getrandbits(62)]),
    "decimal(18,4)": lambda r: f"{decimal.Decimal(r.randint(-9999, 9999) * 10 ** r.randrange(9)).scaleb(-4):f}",
    "double": lambda r: repr(r.choice([double(r), 0.0, r.randrange(1000) / 10])),
    "real": lambda r: repr(r.randint(-999, 999) / 8),
    "text": words,
    "varchar": words,
    "char(8)": lambda r: "".join(r.choices("abé|", k=r.randrange(8))),
    "uuid": lambda r: str(uuid.UUID(int=r.getrandbits(128), version=4)),
    "binary": lambda r: r.randbytes(r.randrange(4)).hex(),
    "boolean": lambda r: r.randrange(2),
    "date": lambda r: moment(r, (-3 * 10**10, 10**11))[:10],
    "time": lambda r: moment(r, (0, 86399))[11:],
    "timestamp": lambda r: moment(r, (-3 * 10**10, 10**11)),
    "zoned": lambda r: moment(r, (-(10**9), 10**8)),
}  # fmt: skip
# What a loader might make of a type without losing anything.
LOADED_AS = {
    "int": ["bigint", "decimal(12,1)"], "decimal(18,4)": ["decimal(30,6)", "double"],
    "real": ["double"], "uuid": ["varchar"], "char(8)": ["text"], "date": ["timestamp"],
    "zoned": ["timestamp"], "text": ["varchar"],
}  # fmt: skip


def key_maker(rng):
    """The key's columns, and a function from a row's number to its key."""
    step, start = rng.choice([1, 1, 3, 10**9]), rng.choice([1, -2000, 10**15])
    salt = rng.getrandbits(60)
    return rng.choice([
        ([("k", "bigint")], lambda n: (start + n * step,)),
        ([("k", "varchar")], lambda n: (PIECES[n % len(PIECES)] + f"#{n}",)),
        ([("k", "uuid")], lambda n: (str(uuid.UUID(int=n * salt**2 % 2**128 ^ n, version=4)),)),
        ([("k", "int"), ("j", "varchar")], lambda n: (n % 7, f"é{n // 7}")),
        ([("k", "int"), ("j", "int")], lambda n: (n // 3, n % 3)),
        ([], lambda n: ()),
    ])  # fmt: skip


class Trial:
    def __init__(self, rng, source, target):
        self.rng = rng
        self.key_columns, self.key_of = key_maker(rng)
        usable = [kind for kind in GENERATORS if kind.split("(")[0] in source.types]
        kinds = rng.sample(usable, rng.randint(1, 8))
        self.columns = [(f"c{i}", kind) for i, kind in enumerate(kinds)]
        self.loaded = [(name, self.loaded_as(kind, target)) for name, kind in self.columns]
        self.loaded = [column for column in self.loaded if column[1]]
        self.columns = [column for column in self.columns if column[0] in dict(self.loaded)]
        self.spread = rng.choice([0, 100, 10**7])
        self.count = rng.choice([0, 1, 30, 30, 300, 1500, 1500, 3000])
        self.source_rows = [self.row(n) for n in range(self.count)]
        self.target_rows, self.damage = [], []
        rate = rng.choice([0, 0.002, 0.02, 0.3, 1])
        for n, row in enumerate(self.source_rows):
            if rng.random() < rate:
                self.spoil(row, self.row(self.count + n))
            else:
                self.target_rows.append(row)

    def loaded_as(self, kind, target):
        choices = [kind, kind] + LOADED_AS.get(kind, [])
        return self.rng.choice([c for c in choices if c.split("(")[0] in target.types] or [None])

    def value(self, kind):
        return None if self.rng.random() < 0.1 else GENERATORS[kind](self.rng)

    def row(self, number):
        """Its key, a serial number that tells rows apart when there is none, ts, and the rest."""
        stamp = None if self.rng.random() < 0.01 else moment(self.rng, (0, self.spread))
        return (*self.key_of(number), number, stamp, *(self.value(k) for _, k in self.columns))

    def spoil(self, row, stranger):
        kind = self.rng.choice(["missing", "extra", "changed", "changed", "duplicate"])
        first = len(self.key_columns) + 1
        at = self.rng.randrange(first, len(row))
        changed = row
        while changed == row:
            value = self.value(self.columns[at - first - 1][1]) if at > first else moment(self.rng, (0, 10**7))
            changed = (*row[:at], value, *row[at + 1 :])
        copies = {"missing": [], "extra": [row, stranger], "changed": [changed], "duplicate": [row, row]}
        self.target_rows += copies[kind]
        name = (stranger if kind == "extra" else row)[: max(1, first - 1)]
        name = tuple(map(str, name))
        if kind == "changed" and not self.key_columns:
            self.damage += [("missing", name, None), ("extra", name, None)]
        else:
            column = "ts" if at == first else self.columns[at - first - 1][0]
            self.damage.append((kind, name, (column,) if kind == "changed" else None))

    def table(self, columns, rows, keyed):
        key = ",".join(name for name, _ in self.key_columns) if keyed else ""
        analyze = {"postgres": "ANALYZE {t};", "mariadb": "ANALYZE TABLE {t};", "mysql": "ANALYZE TABLE {t};"}
        return Table(
            [*self.key_columns, ("serial", "int"), ("ts", "timestamp"), *columns], rows, key,
            index=self.rng.choice(["", "ts"]), after=self.rng.choice([{}, analyze, analyze]),
        )  # fmt: skip


def tables(seed, sources, targets):
    rng = random.Random(seed)
    source, target = rng.choice(sources), rng.choice(targets)
    trial = Trial(rng, source, target)
    names = (f"p{seed}_source", f"p{seed}_target")
    repeats = any(kind == "duplicate" for kind, _, _ in trial.damage)
    source.execute(source.statements(names[0], trial.table(trial.columns, trial.source_rows, True)))
    keyed = not repeats and rng.random() < 0.8
    target.execute(target.statements(names[1], trial.table(trial.loaded, trial.target_rows, keyed)))
    options = rng.choice([[], ["--timestamp", "ts"]]) + rng.choice([[], ["--checks", ALL_CHECKS]])
    options += rng.choice([[], [], ["-j2"]])
    limit = rng.choice(["0", "100000"])

    status, rows, result = probe(source, target, *names, "--rows", "--limit", limit, *options)
    width = max(1, len(trial.key_columns))
    got = Counter(
        (row["diff"], tuple(row["key"][:width]), tuple(c.lower() for c in row.get("columns", ())) or None)
        for row in rows
    )
    wanted = Counter(trial.damage)
    where = f"seed {seed}, {source.kind} to {target.kind}, {trial.columns} {options}"
    assert got == wanted, f"{where}: {result.get('reason')}; unreported {list(wanted - got)[:5]}, invented {list(got - wanted)[:5]}"
    assert status == bool(wanted), f"{where}: {result}"
    status, _, result = probe(source, target, *names, "--strict", *options)
    assert status == bool(wanted) and "rows" not in result, f"{where}: by digest alone, {result}"


def doubles(seed, count, sources, targets):
    rng = random.Random(seed)
    numbers = [double(rng) for _ in range(count)]
    rows = [(i, repr(number)) for i, number in enumerate(numbers)]
    bent = rng.randrange(count)
    bent_rows = [(bent, repr(math.nextafter(numbers[bent], 0)))]
    for database in {*sources, *targets}:
        database.execute(database.statements("doubles", Table("id int; v double", rows)))
    for source in sources:
        for target in targets:
            if source is not target:
                status, _, result = probe(source, target, "doubles", "doubles", "--strict")
                assert status == 0, f"seed {seed}, {source.kind} to {target.kind}: {result}"
    nearby = [row for row in rows[max(0, bent - 50) : bent + 50] if row[0] != bent]
    where = f"id BETWEEN {bent - 50} AND {bent + 49}"
    for target in targets:
        target.execute(target.statements("bent", Table("id int; v double", nearby + bent_rows)))
        _, found, result = probe(sources[0], target, "doubles", "bent", "--rows", "--where", where)
        assert [row["key"] for row in found] == [[str(bent)]], f"seed {seed}, {target.kind}: {result}"


def main(mode, count, source_specs, target_specs):
    engines = {spec: engine(spec) for spec in f"{source_specs},{target_specs}".split(",")}
    sources = [engines[spec] for spec in source_specs.split(",")]
    targets = [engines[spec] for spec in target_specs.split(",")]
    first = int(os.environ.get("DD_SEED", "1"))
    if mode == "doubles":
        doubles(first, int(count), sources, targets)
        return
    for seed in range(first, first + int(count)):
        tables(seed, sources, targets)


if __name__ == "__main__":
    main(*sys.argv[1:])
