"""Tables described once, and loaded into any engine.

A column is "NAME TYPE", with a type from Engine.types. A value is None or its text: hex for
binary, 0 or 1 for a boolean, ISO 8601 in UTC for a time, JSON for an array (after any bounds, as in
[0:1]=) or a composite.
An engine is named on a command line as KIND:ARGUMENT; the kinds that are not in this file are the
class Engine in engine_KIND.py.
"""

import importlib
import json
import os
import re
import subprocess
from dataclasses import dataclass, field

SERVERS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "servers.bash")


class Unsupported(Exception):
    """The engine cannot hold this type or value."""


@dataclass
class Table:
    columns: list  # or one string, with "; " between columns
    rows: list
    key: str = "id"  # the primary key's columns, with commas; "" for none
    index: str = ""  # a column with an index of its own
    after: dict = field(default_factory=dict)  # SQL by engine kind; {t} is the table

    def __post_init__(self):
        if isinstance(self.columns, str):
            self.columns = [column.split(" ", 1) for column in self.columns.split("; ")]


class Engine:
    kind = ""
    types = {}  # "(...)" after a type is passed on; a type that is absent is unsupported
    has_indexes = True
    can_hash = True
    preamble = ""  # SQL that some of its types need first

    def url(self):
        raise NotImplementedError

    def execute(self, statements):
        raise NotImplementedError

    def run_script(self, script):
        """For statements that bring their own transaction."""
        self.execute(script)

    def holds(self, type_name):
        return type_name.split("(")[0] in self.types

    def knows(self, type_name):
        """Whether it has the type itself, and does not keep such values as plain text."""
        kind = type_name.split("(")[0]
        is_text = re.match(r"\w*(char|text)\b(?!\[)", self.types.get(kind, ""), re.IGNORECASE)
        return kind in self.types and (kind in ("text", "char") or not is_text)

    def place_of(self, case):
        """The engine that holds the tables of the case with this name."""
        return self

    def name(self, name):
        return '"' + name.replace('"', '""') + '"'

    def text(self, text):
        return "'" + text.replace("'", "''") + "'"

    def literal(self, kind, value):
        """A value that is not NULL, as SQL; `kind` is its type without "(...)"."""
        raise NotImplementedError

    def declaration(self, type_name):
        kind, size = re.fullmatch(r"(\w+)(.*)", type_name).groups()
        if kind not in self.types:
            raise Unsupported(type_name)
        return self.types[kind] + size

    def query_for(self, rows, kinds):
        """What yields these rows, each of which is a list of literals in SQL."""
        return f"VALUES ({'), ('.join(rows)})"

    def statements(self, name, table):
        """The SQL that makes the table. Raises Unsupported."""
        quoted = self.name(name)
        parts = [f"{self.name(column)} {self.declaration(kind)}" for column, kind in table.columns]
        if table.key:
            parts.append(f"PRIMARY KEY ({', '.join(map(self.name, table.key.split(',')))})")
        sql = [f"CREATE TABLE {quoted} ({', '.join(parts)});"]
        kinds = [kind.split("(")[0] for _, kind in table.columns]
        rows = [
            ", ".join("NULL" if v is None else self.literal(k, str(v)) for k, v in zip(kinds, row))
            for row in table.rows
        ]
        for at in range(0, len(rows), 5000):
            sql.append(f"INSERT INTO {quoted} {self.query_for(rows[at : at + 5000], kinds)};")
        if table.index and self.has_indexes:
            sql.append(f"CREATE INDEX {self.name(name + '_i')} ON {quoted} ({self.name(table.index)});")
        sql.append(table.after.get(self.kind, "").replace("{t}", quoted))
        return "\n".join(sql) + "\n"


class Server(Engine):
    """A database on one of the servers of servers.bash, named as SERVER/DATABASE."""

    def __init__(self, argument):
        self.server, self.database = argument.split("/")
        self.address = self.call("url").strip()

    def call(self, function, text=""):
        command = ["bash", "-c", f'source "$0"; {function} "$@"', SERVERS, self.server, self.database]
        return subprocess.run(
            command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
        ).stdout

    def url(self):
        return self.address

    def execute(self, statements):
        self.call("sql", statements)


class Postgres(Server):
    kind = "postgres"
    types = {
        "int": "int", "bigint": "bigint", "decimal": "numeric", "numeric": "numeric",
        "real": "real", "double": "float8", "text": "text", "varchar": "varchar", "char": "char",
        "latin1": "varchar", "folding": 'text COLLATE "und-x-icu"', "uuid": "uuid",
        "binary": "bytea", "boolean": "boolean", "bit": "bit(1)",
        "date": "date", "time": "time", "timestamp": "timestamp", "zoned": "timestamptz",
        "json": "jsonb", "rawjson": "json", "point": "point", "bits": "bit", "varbits": "varbit",
        "interval": "interval", "timetz": "timetz", "inet": "inet", "range": "int4range", "xml": "xml",
        "map": "hstore", "texts": "text[]", "ints": "bigint[]", "decimals": "numeric[]",
        "reals": "real[]", "stamps": "timestamptz[]", "uuids": "uuid[]", "booleans": "boolean[]",
        "blobs": "bytea[]", "composite": "fields",
    }  # fmt: skip
    preamble = """CREATE EXTENSION IF NOT EXISTS hstore;
        DO $$BEGIN CREATE TYPE fields AS (label text, amount numeric, ratio real, at timestamp, list int[], raw bytea);
        EXCEPTION WHEN duplicate_object THEN END$$;"""

    def array(self, value):
        if isinstance(value, list):
            return "{" + ",".join(map(self.array, value)) + "}"
        return "NULL" if value is None else '"' + re.sub(r'["\\]', r"\\\g<0>", str(value)) + '"'

    def literal(self, kind, value):
        if "\0" in value or (kind in ("date", "timestamp") and re.search("-00|-02-3", value)):
            raise Unsupported(value)
        if self.types[kind].endswith("[]"):
            bounds, elements = re.fullmatch(r"([][:\d-]+=)?(.*)", value, re.DOTALL).groups("")
            return self.text(bounds + self.array(json.loads(elements, parse_float=str)))
        if kind == "composite":
            fields = self.text(value.replace('"raw": "', '"raw": "\\\\x'))
            return f"json_populate_record(NULL::fields, {fields})"
        return self.text("\\x" + value if kind == "binary" else value)


class MySQL(Server):
    kind = "mysql"
    types = {
        "int": "int", "bigint": "bigint", "decimal": "decimal", "real": "float", "double": "double",
        "text": "mediumtext", "char": "char", "uuid": "char(36)",
        "varchar": "varchar(80) COLLATE utf8mb4_0900_bin", "latin1": "varchar(80) CHARSET latin1",
        "folding": "varchar(80) COLLATE utf8mb4_general_ci", "binary": "varbinary(80)",
        "boolean": "boolean", "tiny": "tinyint(1)", "bit": "bit(1)", "unsigned": "bigint unsigned",
        "date": "date", "time": "time(6)", "timestamp": "datetime(6)", "zoned": "timestamp(6) NULL",
        "json": "json", "point": "point", "bits": "bit", "set": "set('x', 'r', 'w w')",
        "fixed": "double(10,2)", "fixedreal": "float(10,2)",
    }  # fmt: skip

    def name(self, name):
        return "`" + name.replace("`", "``") + "`"

    def text(self, text):
        return f"_utf8mb4 X'{text.encode().hex()}'"

    def literal(self, kind, value):
        if re.fullmatch("NaN|-?[Ii]nfinity", value):
            raise Unsupported(value)
        if kind == "point":
            return f"POINT({value})"
        if kind in ("binary", "bits"):
            return f"{'X' if kind == 'binary' else 'B'}'{value}'"
        if kind in ("real", "double", "fixed", "fixedreal"):
            return value if "e" in value else value + "e0"
        is_number = kind in ("int", "bigint", "decimal", "boolean", "tiny", "bit", "unsigned")
        return value if is_number else self.text(value)

    def execute(self, statements):
        super().execute("SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES';" + statements)


class MariaDB(MySQL):
    kind = "mariadb"
    types = {**MySQL.types, "varchar": "varchar(80) COLLATE utf8mb4_nopad_bin", "uuid": "uuid"}
    types["rawjson"] = "json"


def engine(spec):
    kind, argument = spec.split(":", 1)
    built_in = {each.kind: each for each in (Postgres, MySQL, MariaDB)}
    return (built_in.get(kind) or importlib.import_module("engine_" + kind).Engine)(argument)


def probe(source, target, source_table, target_table, *options):
    """Runs ddprobe. Returns its exit status, its row records and its result."""
    command = ["ddprobe", "--source", source.url(), "--target", target.url(), "--settle", "0"]
    command += ["--table", source_table, "--target-table", target_table, *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    return done.returncode, [each for each in records if each["kind"] == "row"], records[-1]
