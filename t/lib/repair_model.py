"""Random schemas for repair_schemas.py, and random states of them that break no constraint.

A state maps each table's name to its rows, and a row maps a column's name to a number, a text or
None. Texts compare without regard to case in the target.
"""

import copy
from dataclasses import dataclass, field

ACTIONS = ["NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"]
WORDS = ["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal", "ivy", "jo", "kit", "lu"]


def folded(value):
    return value.lower() if isinstance(value, str) else value


@dataclass
class Reference:
    column: str
    parent: "Table"
    to: str
    required: bool
    on_delete: str
    on_update: str
    deferrable: bool


@dataclass
class Table:
    name: str
    types: dict  # of each column, int or text
    keyless: bool = False
    unique: str = ""  # how u is unique: plain, required, expression or partial
    counter: bool = False  # it fills id
    note: str = ""  # a column that only the target has: optional or required
    triggers: list = field(default_factory=list)  # events
    partitioned: bool = False
    inherits: "Table" = None
    references: list = field(default_factory=list, repr=False)
    obstacle: str = ""  # short or check: the target does not take every value of v

    def referable(self):
        return [] if self.keyless else ["id"] + ["u"] * (self.unique in ("plain", "required"))


def random_table(rng, name, is_postgres):
    table = Table(name, {"id": rng.choice(["int", "int", "text"]), "v": "text"})
    table.keyless = rng.random() < 0.12
    table.partitioned = is_postgres and table.types["id"] == "int" and rng.random() < 0.2
    table.counter = table.types["id"] == "int" and not table.keyless and rng.random() < 0.5
    if not table.keyless and not table.partitioned and rng.random() < 0.7:
        table.unique = rng.choice(["plain", "required", "required", "expression", "partial"])
        table.types["u"] = "text" if table.unique == "expression" else rng.choice(["int", "text"])
    table.note = rng.choices(["", "optional", "required"], [60, 39, 1])[0]
    table.obstacle = rng.choices(["", "short", "check"], [98, 1, 1])[0]
    # Only PostgreSQL can hold a trigger off.
    if rng.random() < (0.4 if is_postgres else 0.03):
        table.triggers = rng.sample(["INSERT", "UPDATE", "DELETE"], rng.randint(1, 3))
    return table


def random_schema(rng, is_postgres):
    tables = [random_table(rng, f"t{n}", is_postgres) for n in range(rng.randint(2, 4))]
    parents = [table for table in tables if table.referable()]
    for table in tables:
        for n in range(rng.choice([0, 1, 1, 2]) if parents else 0):
            parent = rng.choice(parents)
            to, required = rng.choice(parent.referable()), rng.random() < 0.4
            actions = ACTIONS[: 3 if required else 5 if is_postgres else 4]
            table.types[f"r{n}"] = parent.types[to]
            deferrable = is_postgres and rng.random() < 0.2
            table.references.append(Reference(f"r{n}", parent, to, required, *rng.choices(actions, k=2), deferrable))
    first = tables[0]
    if is_postgres and not first.partitioned and not first.counter and rng.random() < 0.25:
        heir = Table("heir", first.types, first.keyless, note=first.note, inherits=first, obstacle=first.obstacle)
        tables.append(heir)
    return tables


def unused(rng, rows, column, kind):
    taken = {folded(row[column]) for row in rows}
    pool = range(1, 30) if kind == "int" else WORDS + [word + "2" for word in WORDS]
    return rng.choice([value for value in pool if value not in taken])


def payload(rng):
    return rng.choice(["a", "b", "c", "d", "long enough"])


def add_row(rng, table, rows):
    row = dict.fromkeys(table.types)
    row.update({c: unused(rng, rows, c, table.types[c]) for c in ("id", "u") if c in table.types}, v=payload(rng))
    rows.append(row)
    return row


def change_at_random(rng, table, rows):
    """Keeps keys unique, and leaves the references to mend_references()."""
    one, other = rng.choice(rows), rng.choice(rows)
    column = rng.choice(list(table.types))
    fate = rng.choice(["add", "drop", "change", "change", "swap", "hand on", "replace", "respell", "repeat"])
    if fate == "add":
        add_row(rng, table, rows)
    elif fate == "drop" and len(rows) > 2:
        rows.remove(one)
    elif fate == "swap" and "u" in one:
        one["u"], other["u"] = other["u"], one["u"]
    elif fate == "hand on" and "u" in one:
        other["u"], one["u"] = one["u"], unused(rng, rows, "u", table.types["u"])
    elif fate == "replace":
        one["id"] = unused(rng, rows, "id", table.types["id"])
    elif fate == "respell" and column != "v" and isinstance(one[column], str):
        one[column] = one[column].swapcase()
    elif fate == "repeat" and table.keyless:
        rows.append(dict(one))
    elif column == "u" and table.unique == "plain" and one is not rows[0]:
        one["u"] = None
    elif column.startswith("r"):
        one[column] = None
    else:
        one["v"] = payload(rng)


def mend_references(rng, tables, state):
    for table in tables:
        rows = state[table.name]
        if table.unique and all(row["u"] is None for row in rows):
            rows[0]["u"] = unused(rng, rows, "u", table.types["u"])
    for table in tables:
        for reference in (table.inherits or table).references:
            values = [row[reference.to] for row in state[reference.parent.name] if row[reference.to] is not None]
            for row in state[table.name]:
                value = row[reference.column]
                may_stay_null = value is None and not reference.required and rng.random() < 0.8
                if not may_stay_null and folded(value) not in map(folded, values):
                    row[reference.column] = rng.choice(values)


def first_state(rng, tables):
    state = {table.name: [] for table in tables}
    for table in tables:
        for _ in range(rng.randint(3, 7)):
            add_row(rng, table, state[table.name])
    for _ in range(4):
        mend_references(rng, tables, state)
    return state


def next_state(rng, tables, state, changes):
    state = copy.deepcopy(state)
    for table in rng.choices(tables, k=changes):
        change_at_random(rng, table, state[table.name])
    mend_references(rng, tables, state)
    return state


def orphans(tables, state):
    return [
        (table.name, row)
        for table in tables
        for reference in table.references
        for row in state[table.name]
        if row[reference.column] is not None
        and folded(row[reference.column]) not in [folded(each[reference.to]) for each in state[reference.parent.name]]
    ]
