"""Evaluates a SELECT, a column at a time."""

import re
from types import SimpleNamespace

from functions import aggregate, calendar, call
from syntax import Refusal, compilation_error
from values import (
    BINARY, BOOLEAN, INTEGER, LTZ, NULL, STAMPS, TEXT, TZ, Type, Vector, apply, cast, common_type, constant,
    declared, number_text, read_number, sort_keys, unify,
)  # fmt: skip

LIST_LIMIT = 16384
PRUNING_TESTS = ("=", "<", "<=", ">", ">=", "IS NULL")


def literal(node):
    (value,) = node.parts
    if node.kind == "number":
        scale = len(value.partition(".")[2])
        return constant(Type("FIXED", scale), read_number(value, scale))
    if node.kind == "word":
        return constant(NULL, None) if value == "NULL" else constant(BOOLEAN, value == "TRUE")
    return constant(TEXT if node.kind == "text" else BINARY, value)


def pick(vector, rows):
    return vector if vector.constant else Vector(vector.type, [vector.values[row] for row in rows])


class Frame:
    """Some rows. `source` gives the vector of a column or an aggregate, and None for the rest."""

    def __init__(self, session, count, source):
        self.session, self.count, self.source = session, count, source
        self.known, self.indexes = {}, {}

    def subset(self, rows):
        def source(node):
            vector = self.source(node)
            return vector and pick(vector, rows)

        return Frame(self.session, len(rows), source)

    def value(self, node):
        if node not in self.known:
            self.known[node] = self.source(node) or self.compute(node)
        return self.known[node]

    def column(self, node):
        vector = self.value(node)
        return Vector(vector.type, vector.spread(self.count))

    def compute(self, node):
        first, *rest = node.parts
        if node.kind == "call":
            return call(self.session, first, [self.value(part) for part in rest])
        if node.kind == "cast":
            return cast(self.value(first), declared(*rest[0]), self.session.zone)
        if node.kind == "case":
            return self.choose(node.parts)
        if node.kind == "in":
            tests = [call(self.session, "=", [self.value(first), self.value(v)]) for v in rest]
            return call(self.session, "OR", tests)
        if node.kind == "column":
            raise compilation_error(f"invalid identifier '{first}'", 904)
        if node.kind == "aggregate":
            raise compilation_error(f"Invalid aggregate function {first}", 2079, "42601")
        return literal(node)

    def choose(self, parts):
        """Every branch is evaluated for every row, since nothing promises that CASE is lazy."""
        branches = [self.value(part) for part in (*parts[1::2], parts[-1])]
        *chosen, values = (list(each.spread(self.count)) for each in unify(branches, self.session.zone))
        for condition, branch in reversed(list(zip(parts[:-1:2], chosen))):
            for row in self.matching(condition):
                values[row] = branch[row]
        return Vector(common_type(branches), values)

    def matching(self, node):
        """The set of rows for which the condition is true."""
        first, *rest = node.parts
        if node.kind == "call" and first in ("AND", "OR"):
            return (set.union if first == "OR" else set.intersection)(*map(self.matching, rest))
        if node.kind == "in":
            return self.among(first, [self.value(part) for part in rest])
        truth = self.column(node)
        if truth.type not in (BOOLEAN, NULL):
            raise compilation_error(f"Invalid data type [{truth.type.name}] for predicate", 1020)
        return {row for row, holds in enumerate(truth.values) if holds}

    def unpruned(self, node):
        """The rows that would be read. Only a test of a bare column against constants prunes."""
        first, *rest = node.parts
        if node.kind == "call" and first in ("AND", "OR"):
            return (set.union if first == "OR" else set.intersection)(*map(self.unpruned, rest))
        if node.kind == "in" or node.kind == "call" and first in PRUNING_TESTS:
            subject, *others = node.parts if node.kind == "in" else rest
            if subject.kind == "column" and all(self.value(each).constant for each in others):
                return self.matching(node)
        return set(range(self.count))

    def among(self, node, choices):
        if len(choices) > LIST_LIMIT or not all(choice.constant for choice in choices):
            raise compilation_error("maximum number of expressions in a list exceeded", 1795, "42601")
        subject, *choices = unify([self.value(node), *choices], self.session.zone)
        if (node, subject.type) not in self.indexes:
            self.indexes[node, subject.type] = rows_by_key(sort_keys(subject).spread(self.count))
        index = self.indexes[node, subject.type]
        keys = {sort_keys(choice).values[0] for choice in choices} - {None}
        return {row for key in keys for row in index.get(key, ())}

    def grouped(self, key):
        """A frame with a row for each value of `key`, or with one row if that is None."""
        groups = [range(self.count)]
        if key:
            groups = list(rows_by_key(sort_keys(self.column(key)).values).values())

        def source(node):
            if node is key:
                return pick(self.value(key), [rows[0] for rows in groups])
            if node.kind == "column":
                raise compilation_error(f"[{node.parts[0]}] is not a valid group by expression", 979)
            if node.kind == "aggregate":
                return aggregate(node.parts[0], self.column(node.parts[1]), groups)
            return None

        return Frame(self.session, len(groups), source)


def rows_by_key(keys):
    index = {}
    for row, key in enumerate(keys):
        index.setdefault(key, []).append(row)
    return index


def cells(session, vector):
    """Only what both generations of the driver give alike may be selected. A 3.x driver may drop
    the zero before a point."""

    def stamp(value):
        clock, nanoseconds = calendar(session, Type(LTZ if vector.type.name == TZ else vector.type.name), value)
        return f"{clock}.{nanoseconds:09}".rstrip("0").rstrip(".")

    write = {
        "FIXED": lambda v: re.sub(r"^(-?)0\.", r"\1.", number_text(v, vector.type.scale)),
        "TEXT": str, "NULL": str, "REAL": repr, "BINARY": bytes.hex, "DATE": lambda v: stamp(v)[:10],
        **dict.fromkeys(STAMPS, stamp),
    }.get(vector.type.name)  # fmt: skip
    if not write:
        raise compilation_error(f"a {vector.type.name} has no text that can be relied on")
    return apply(TEXT, write, vector).values


def check_bigints(columns):
    """The driver takes a NUMBER without a scale for a BIGINT, which a sum of hashes outgrows."""
    if any(abs(value or 0) >= 2**63 for column in columns if column.type == INTEGER for value in column.values):
        raise Refusal(0, "22003", "Numeric value out of range")


def read_item(parser):
    item = parser.expression()
    return item, parser.name() if parser.accept("AS") else None


def read_table(session, parser):
    if not parser.accept("(", "SELECT"):
        return session.table(parser)
    names, columns = evaluate(session, parser)
    parser.expect(")", "AS")
    parser.name()
    return SimpleNamespace(columns=dict(zip(names, columns)), count=len(columns[0].values))


def evaluate(session, parser):
    """The names and the columns. The rows come last first, since no order is promised."""
    known = set(parser.nodes)
    items, names = zip(*parser.several(lambda: read_item(parser)))
    has_aggregate = any(kind == "aggregate" for kind, _ in set(parser.nodes) - known)
    table = read_table(session, parser) if parser.accept("FROM") else None
    condition = parser.expression() if parser.accept("WHERE") else None
    key = items[0] if parser.accept("GROUP", "BY", "1") else None
    limit = int(parser.next(r"\d+")) if parser.accept("LIMIT") else None

    def source(node):
        return table.columns.get(node.parts[0]) if table and node.kind == "column" else None

    frame = Frame(session, table.count if table else 1, source)
    if table and not isinstance(table, SimpleNamespace):
        session.wake_warehouse()
        session.log(event="scan", rows=len(frame.unpruned(condition)) if condition else frame.count)
    if condition:
        frame = frame.subset(sorted(frame.matching(condition)))
    if key or has_aggregate:
        frame = frame.grouped(key)
    return names, [Vector(column.type, column.values[::-1][:limit]) for column in map(frame.column, items)]


def select(session, parser):
    _, columns = evaluate(session, parser)
    parser.expect("<EOF>")
    session.last_types = [column.type for column in columns]
    if session.parameters["ODBC_TREAT_DECIMAL_AS_INT"] == "TRUE":
        check_bigints(columns)
    return len(columns), list(zip(*(cells(session, column) for column in columns)))
