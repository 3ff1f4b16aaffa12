"""Seeded property tests over random pairs of engines.

    property.py tables TRIALS SOURCE,... TARGET,...  the rows reported are the rows damaged
    property.py doubles COUNT SOURCE,... TARGET,...  doubles agree everywhere, to the last bit

$DD_SEED is the first trial's seed; a failure names its own.

The oracle is the generator: it makes each value once, in one spelling, and only then writes it in
whatever way each side's type allows. So it knows which rows differ without comparing anything.
"""

import datetime
import decimal
import json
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


def document(rng, depth=0):
    """Some JSON, in which numbers are integers."""
    shape = rng.randrange(4 if depth > 2 else 6)
    if shape == 4:
        return [document(rng, depth + 1) for _ in range(rng.randrange(3))]
    if shape == 5:
        return {words(rng): document(rng, depth + 1) for _ in range(rng.randrange(4))}
    return [rng.choice([None, True, False]), words(rng), rng.randint(-9, 9) * 100, rng.getrandbits(50)][shape]


def scrambled(rng, value):
    """The same JSON, with its members, spaces, escapes and numbers written in some other way."""
    gap = rng.choice(["", " ", "\n\t"])
    if isinstance(value, dict):
        members = [f"{scrambled(rng, key)}{gap}:{scrambled(rng, each)}" for key, each in value.items()]
        return "{" + f",{gap}".join(rng.sample(members, len(members))) + "}"
    if isinstance(value, list):
        return f"[{gap}" + ",".join(scrambled(rng, each) for each in value) + "]"
    if type(value) is int:
        return str(value) + rng.choice(["", ".0", "e0"])
    return json.dumps(value, ensure_ascii=rng.random() < 0.5)


def array_of(element):
    return lambda r: json.dumps([None if r.random() < 0.1 else element(r) for _ in range(r.randrange(4))])


def in_some_zone(rng, text):
    zone = datetime.timezone(datetime.timedelta(minutes=rng.choice([0, 345, -480])))
    return datetime.datetime.fromisoformat(text + "+00:00").astimezone(zone).isoformat()


def as_uuid_text(rng, text):
    return rng.choice([str.lower, str.upper])(text.replace("-", rng.choice(["", "-"])))


# Equal texts are equal values, and unequal texts unequal values.
GENERATORS = {
    "int": lambda r: r.choice([0, -1, 2**31 - 1, r.randint(-99, 99)]),
    "bigint": lambda r: r.choice([-(2**63), 2**63 - 1, 2**32, r.getrandbits(62)]),
    "decimal(18,4)": lambda r: f"{decimal.Decimal(r.randint(-9999, 9999) * 10 ** r.randrange(9)).scaleb(-4):f}",
    "double": lambda r: repr(r.choice([double(r), 0.0, r.randrange(1000) / 10])),
    "real": lambda r: repr(r.randint(-99999, 99999) / 1000),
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
    "json": lambda r: json.dumps(document(r), sort_keys=True),
    "texts": array_of(words),
    "ints": array_of(lambda r: r.randint(-99, 99)),
    "set": lambda r: ",".join(each for each in ("x", "r", "w w") if r.random() < 0.5),
    "bits(12)": lambda r: f"{r.getrandbits(12):012b}",
    "interval": lambda r: f"{r.randrange(30)} months {r.randint(-9, 9)} days",
    "fixed": lambda r: f"{r.randint(-9999, 9999) / 100:.2f}",
}  # fmt: skip


def same(_, text):
    return text


def as_json(rng, text):
    return scrambled(rng, json.loads(text))


def as_members(rng, text):
    members = text.split(",") if text else []
    return json.dumps(rng.sample(members, len(members)))


def widened(rng, text):
    return rng.choice([text, repr(struct.unpack("f", struct.pack("f", float(text)))[0])])


# The other types that can hold a value without loss, and how it may be written in each.
HELD_AS = {
    "int": {"bigint": same, "decimal(12,1)": same, "double": same, "varchar": lambda r, n: f"{n}{r.choice(['', '.00'])}"},
    "bigint": {"varchar": same},
    "decimal(18,4)": {"decimal(30,6)": same, "double": same, "text": lambda r, n: f"{decimal.Decimal(n):e}"},
    "double": {"text": lambda r, n: f"{float(n):.17e}"},
    "real": {"double": widened, "decimal(9,3)": same, "text": widened},
    "text": {"varchar": same, "binary": lambda r, text: text.encode().hex()},
    "char(8)": {"text": same},
    "uuid": {"varchar": as_uuid_text, "binary": lambda r, text: text.replace("-", "")},
    "binary": {"text": lambda r, text: r.choice([text, text.upper()])},
    "date": {"timestamp": same, "text": same},
    "time": {"text": same},
    "timestamp": {"text": in_some_zone},
    "zoned": {"timestamp": same, "varchar": in_some_zone},
    "json": {"json": as_json, "text": as_json},
    "texts": {"json": as_json, "text": as_json},
    "ints": {"json": as_json, "decimals": same},
    "set": {"texts": as_members, "json": as_members, "text": same},
    "bits(12)": {"int": lambda r, bits: int(bits, 2)},
    "interval": {"text": lambda r, text: "P{0}M{2}D".format(*text.split())},
    "fixed": {"double": same, "decimal(9,3)": same},
}  # fmt: skip
KEY_TYPES = ("bigint", "varchar", "binary")
# In these, equal values may have different digests.
WIDE = ("real", "json", "fixed", "texts", "ints", "interval")


class Column:
    """A name, the kind of its values, and each side's type and way to write them."""

    def __init__(self, rng, name, kind, engines, is_key=False):
        self.name, self.kind = name, kind
        own = (kind, same)
        choices = [(own, own)] * 2
        for other in HELD_AS.get(kind, {}).items():
            if not is_key or other[0] in KEY_TYPES:
                # A number must give a source's text back, so that text is spelled plainly.
                in_source = (other[0], same) if other[0] == "text" and kind in ("double", "decimal(18,4)") else other
                choices += [(own, other)] * engines[0].knows(kind) + [(in_source, own)] * engines[1].knows(kind)
        choices = [pair for pair in choices if all(e.holds(t) for e, (t, _) in zip(engines, pair))]
        self.sides = rng.choice(choices) if choices else None

    def __repr__(self):
        return f"{self.name}: {self.sides[0][0]} to {self.sides[1][0]}"


def key_maker(rng, joinable):
    """The key's columns, and a function from a row's number to its key."""
    step, start = rng.choice([1, 1, 3, 10**9]), rng.choice([1, -2000, 10**15])
    salt = rng.getrandbits(60)
    if joinable:
        return rng.choice([
            ([("k", "bigint")], lambda n: (abs(start) + n * step,)),
            ([("k", "int"), ("j", "int")], lambda n: (n // 3, n % 3)),
        ])  # fmt: skip
    return rng.choice([
        ([("k", "bigint")], lambda n: (start + n * step,)),
        ([("k", "varchar")], lambda n: (PIECES[n % len(PIECES)] + f"#{n}",)),
        ([("k", "uuid")], lambda n: (str(uuid.UUID(int=n * salt**2 % 2**128 ^ n, version=4)),)),
        ([("k", "int"), ("j", "varchar")], lambda n: (n % 7, f"é{n // 7}")),
        ([("k", "int"), ("j", "int")], lambda n: (n // 3, n % 3)),
        ([], lambda n: ()),
    ])  # fmt: skip


class Trial:
    def __init__(self, rng, source, target, joinable):
        """A joinable table has the key and the size for which whole buckets are hashed at once."""
        self.rng = rng
        self.key_columns = None
        while self.key_columns is None or not all(column.sides for column in self.key_columns):
            keys, self.key_of = key_maker(rng, joinable)
            self.key_columns = [Column(rng, name, kind, (source, target), is_key=True) for name, kind in keys]
        kinds = rng.sample(list(GENERATORS), rng.randint(2, 10))
        self.columns = [Column(rng, f"c{i}", kind, (source, target)) for i, kind in enumerate(kinds)]
        self.columns = [column for column in self.columns if column.sides]
        self.spread = rng.choice([0, 100, 10**7])
        self.count = 2500 if joinable else rng.choice([0, 1, 30, 30, 300, 1500, 1500, 3000])
        self.source_rows = [self.row(n) for n in range(self.count)]
        self.target_rows, self.damage = [], []
        rate = rng.choice([0, 0.0005] if joinable else [0, 0.002, 0.02, 0.3, 1])
        for n, row in enumerate(self.source_rows):
            if rng.random() < rate:
                self.spoil(row, self.row(self.count + n))
            else:
                self.target_rows.append(row)

    def value(self, kind):
        return None if self.rng.random() < 0.1 else GENERATORS[kind](self.rng)

    def row(self, number):
        """Its key, a serial number that tells rows apart when there is none, ts, and the rest."""
        stamp = None if self.rng.random() < 0.01 else moment(self.rng, (0, self.spread))
        return (*self.key_of(number), number, stamp, *(self.value(c.kind) for c in self.columns))

    def spoil(self, row, stranger):
        kind = self.rng.choice(["missing", "extra", "changed", "changed", "duplicate"])
        first = len(self.key_columns) + 1
        at = self.rng.randrange(first, len(row))
        changed = row
        while changed == row:
            value = self.value(self.columns[at - first - 1].kind) if at > first else moment(self.rng, (0, 10**7))
            changed = (*row[:at], value, *row[at + 1 :])
        copies = {"missing": [], "extra": [row, stranger], "changed": [changed], "duplicate": [row, row]}
        self.target_rows += copies[kind]
        name = (stranger if kind == "extra" else row)[: max(1, first - 1)]
        name = tuple(map(str, name))
        if kind == "changed" and not self.key_columns:
            self.damage += [("missing", name, None), ("extra", name, None)]
        else:
            column = "ts" if at == first else self.columns[at - first - 1].name
            self.damage.append((kind, name, (column,) if kind == "changed" else None))

    def table(self, side, rows, keyed):
        key = ",".join(column.name for column in self.key_columns) if keyed else ""
        keys, rest = ([(c.name, *c.sides[side]) for c in each] for each in (self.key_columns, self.columns))
        columns = [*keys, ("serial", "int", same), ("ts", "timestamp", same), *rest]
        rows = [[v if v is None else write(self.rng, v) for v, (_, _, write) in zip(row, columns)] for row in rows]
        analyze = {"postgres": "ANALYZE {t};", "mariadb": "ANALYZE TABLE {t};", "mysql": "ANALYZE TABLE {t};"}
        return Table(
            [column[:2] for column in columns], rows, key,
            index=self.rng.choice(["", "ts"]), after=self.rng.choice([{}, analyze, analyze]),
        )  # fmt: skip


def reported(rows, key_width):
    return Counter(
        (row["diff"], tuple(row["key"][:key_width]), tuple(c.lower() for c in row.get("columns", ())) or None)
        for row in rows
    )


def tables(seed, sources, targets):
    rng = random.Random(seed)
    source, target = rng.choice(sources), rng.choice(targets)
    trial = Trial(rng, source, target, joinable=seed % 5 == 2)
    names = (f"p{seed}_source", f"p{seed}_target")
    repeats = any(kind == "duplicate" for kind, _, _ in trial.damage)
    source.execute(source.statements(names[0], trial.table(0, trial.source_rows, True)))
    keyed = not repeats and rng.random() < 0.8
    target.execute(target.statements(names[1], trial.table(1, trial.target_rows, keyed)))
    options = rng.choice([[], ["--timestamp", "ts"]]) + rng.choice([[], ["--checks", ALL_CHECKS]])
    options += rng.choice([[], [], ["-j2"]])
    limit = rng.choice(["0", "100000"])

    wanted = Counter(trial.damage)
    for method in ("auto", "client"):
        where = f"seed {seed}, {source.kind} to {target.kind}, {trial.key_columns + trial.columns} {options} by {method}"
        status, rows, result = probe(source, target, *names, "--rows", "--limit", limit, "--hash", method, *options)
        got = reported(rows, max(1, len(trial.key_columns)))
        assert got == wanted, f"{where}: {result.get('reason')}; unreported {list(wanted - got)[:5]}, invented {list(got - wanted)[:5]}"
        assert status == bool(wanted), f"{where}: {result}"
        if method == "client" or not any(column.kind in WIDE for column in trial.columns):
            assert wanted or "rows" not in result, f"{where}: the digests of equal tables differed"
    status, _, result = probe(source, target, *names, "--strict", "--hash", rng.choice(["auto", "client"]), *options)
    assert status == bool(wanted), f"{where}: with --strict, {result}"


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
            for method in ("auto", "client") * (source is not target):
                status, _, result = probe(source, target, "doubles", "doubles", "--strict", "--hash", method)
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
