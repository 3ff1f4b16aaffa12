"""A session of the stand-in: its parameters, and the statements that it runs."""

import json
from dataclasses import dataclass, field

from query import Frame, select
from syntax import Parser, Refusal, compilation_error
from values import ZONES, Vector, cast, declared

DATABASES = {"DWH": {"PUBLIC": {}}}
# An account's administrator may have set any of them like this.
PARAMETERS = {
    "TIMEZONE": "America/Los_Angeles", "QUERY_TAG": "", "STATEMENT_TIMEOUT_IN_SECONDS": "172800",
    "ROWS_PER_RESULTSET": "2", "MULTI_STATEMENT_COUNT": "0", "ABORT_DETACHED_QUERY": "FALSE",
    "QUOTED_IDENTIFIERS_IGNORE_CASE": "TRUE", "DATE_INPUT_FORMAT": "AUTO",
    "TIME_INPUT_FORMAT": "AUTO", "TIMESTAMP_INPUT_FORMAT": "AUTO", "ODBC_TREAT_DECIMAL_AS_INT": "TRUE",
    "AUTOCOMMIT": "FALSE",
}  # fmt: skip
DONE = 1, [["Statement executed successfully."]]


@dataclass
class Table:
    columns: dict = field(default_factory=dict)  # vectors, by name
    key: list = field(default_factory=list)
    kind: str = "BASE TABLE"

    @property
    def count(self):
        return len(next(iter(self.columns.values())).values)


def absent(kind, name):
    return compilation_error(f"{kind} '{name}' does not exist or not authorized.", 2003, "42S02")


class Session:
    def __init__(self, login, log, cancelled_within):
        self.database, self.schema = login.get("DATABASE", "").upper(), login.get("SCHEMA", "PUBLIC").upper()
        self.warehouse, self.role = login.get("WAREHOUSE"), login.get("ROLE", "").upper()
        self.log, self.cancelled_within = log, cancelled_within
        self.parameters = dict(PARAMETERS)
        self.last_types = []

    @property
    def zone(self):
        return ZONES[self.parameters["TIMEZONE"]]

    def wake_warehouse(self):
        if not self.warehouse:
            raise Refusal(606, "57P03", "No active warehouse selected in the current session.")
        if self.warehouse == "over_quota":
            raise Refusal(90073, "22000", "Warehouse 'OVER_QUOTA' cannot be resumed because resource monitor 'M' has exceeded its quota.")
        self.log(event="warehouse", **self.parameters)

    def wait(self, seconds):
        limit = int(self.parameters["STATEMENT_TIMEOUT_IN_SECONDS"])
        self.log(event="waiting")
        if self.cancelled_within(min(seconds, limit)):
            self.log(event="cancelled")
            raise Refusal(604, "HY008", "SQL execution canceled")
        if seconds > limit:
            raise Refusal(630, "57014", f"Statement reached its statement or warehouse timeout of {limit} second(s) and was canceled.")

    def schemas(self, database):
        if database not in DATABASES and database == self.database:
            raise Refusal(90105, "22000", "This session does not have a current database.")
        if database not in DATABASES:
            raise absent("Database", database)
        return DATABASES[database]

    def place(self, parser):
        """The schema and the name of a table."""
        *path, name = parser.several(parser.name, ".")
        database, schema = [self.database, self.schema][: 2 - len(path)] + path
        if schema not in self.schemas(database):
            raise absent("Schema", schema)
        return DATABASES[database][schema], name

    def table(self, parser):
        schema, name = self.place(parser)
        if name not in schema:
            raise absent("Object", name)
        return schema[name]

    def run(self, sql):
        """Returns the result's width and its rows."""
        parser = Parser(sql, self.parameters["QUOTED_IDENTIFIERS_IGNORE_CASE"] == "TRUE")
        if ";" in parser.tokens and self.parameters["MULTI_STATEMENT_COUNT"] == "1":
            raise Refusal(8, "0A000", "Actual statement count 2 did not match the desired statement count 1.")
        for words, statement in STATEMENTS.items():
            if parser.accept(*words.split()):
                width, rows = statement(self, parser)
                if parser.tokens:
                    parser.expect("<EOF>")
                return width, rows[: int(self.parameters["ROWS_PER_RESULTSET"]) or None]
        raise parser.unexpected()


def alter_session(session, parser):
    def assign():
        name = parser.name()
        parser.expect("=")
        if name not in PARAMETERS:
            raise compilation_error(f"invalid parameter '{name}'", 1006, "22023")
        session.parameters[name] = parser.next(r"'.*'|\d+|TRUE|FALSE").strip("'")

    parser.several(assign)
    if int(session.parameters["STATEMENT_TIMEOUT_IN_SECONDS"]) > 604800:
        raise compilation_error("invalid value for 'STATEMENT_TIMEOUT_IN_SECONDS'", 1008, "22023")
    return DONE


def show_columns(session, parser):
    def details(type_):
        scaled = type_.name == "FIXED" or type_.name.startswith("TIME")
        return json.dumps({"type": type_.name, **({"scale": type_.scale} if scaled else {})})

    columns = session.table(parser).columns
    return 12, [
        ["T", "S", name, details(vector.type), "true", "", "COLUMN", "", "é😀" * 1000, "D", "", None]
        for name, vector in columns.items()
    ]


def show_primary_keys(session, parser):
    table = session.table(parser)
    if table.kind == "EVENT TABLE":
        raise Refusal(2, "0A000", "Show Primary Keys doesn't support this domain.")
    parts = sorted((name, str(at)) for at, name in enumerate(table.key, 1))
    return 9, [["2026-01-01 00:00:00.123", "D", "S", "T", *part, "K", "false", None] for part in parts]


def show_tables(session, parser):
    schema = session.schema if parser.tokens == ["<EOF>"] else parser.name()
    if schema not in session.schemas(session.database):
        raise compilation_error("Object does not exist, or operation cannot be performed.", 2043, "02000")
    return 9, [
        ["2026-01-01 00:00:00.123", name, session.database, schema, "TABLE", "", "", table.count, 0]
        for name, table in session.schemas(session.database)[schema].items()
        if table.kind != "VIEW"
    ]


def describe_result(session, _):
    def spelled(type_):
        if type_.name.startswith("TIME"):
            return f"{type_.name}({type_.scale})"
        sized = {"FIXED": f"NUMBER(38,{type_.scale})", "TEXT": "VARCHAR(16777216)", "BINARY": "BINARY(8388608)"}
        return {**sized, "REAL": "FLOAT"}.get(type_.name, type_.name)

    return 4, [[f"C{at}", spelled(type_), "COLUMN", "Y"] for at, type_ in enumerate(session.last_types)]


def create_schema(session, parser):
    session.schemas(session.database)[parser.name()] = {}
    return DONE


def drop_schema(session, parser):
    del session.schemas(session.database)[parser.name()]
    return DONE


def create_table(session, parser):
    def element():
        if parser.accept("PRIMARY", "KEY"):
            table.key = parser.bracketed(parser.name)
            return
        name, type_ = parser.name(), declared(*parser.type())
        collation = parser.text() if parser.accept("COLLATE") else ""
        table.columns[name] = Vector(type_._replace(collation=collation), [])

    schema, name = session.place(parser)
    table = schema[name] = Table()
    parser.bracketed(element)
    return DONE


def create_view(session, parser):
    schema, name = session.place(parser)
    parser.expect("AS", "SELECT", "*", "FROM")
    schema[name] = Table(session.table(parser).columns, kind="VIEW")
    return DONE


def create_event_table(session, parser):
    schema, name = session.place(parser)
    schema[name] = Table({"RECORD_TYPE": Vector(declared("VARCHAR"), [])}, kind="EVENT TABLE")
    return DONE


def insert(session, parser):
    columns = session.table(parser).columns.values()
    if parser.accept("SELECT"):
        rows = [parser.several(parser.operand)]
        while parser.accept("UNION", "ALL", "SELECT"):
            rows.append(parser.several(parser.operand))
    else:
        parser.expect("VALUES")
        rows = parser.several(lambda: parser.bracketed(parser.operand))
    constants = Frame(session, 1, lambda node: None)
    for row in rows:
        for column, node in zip(columns, row, strict=True):
            column.values += cast(constants.compute(node), column.type, session.zone).values
    return DONE


STATEMENTS = {
    "SELECT": select, "ALTER SESSION SET": alter_session, "SHOW COLUMNS IN": show_columns,
    "SHOW PRIMARY KEYS IN TABLE": show_primary_keys, "CREATE SCHEMA": create_schema,
    "DROP SCHEMA": drop_schema, "CREATE TABLE": create_table, "CREATE VIEW": create_view,
    "CREATE EVENT TABLE": create_event_table, "INSERT INTO": insert,
    "SHOW TABLES IN SCHEMA": show_tables, "DESCRIBE RESULT LAST_QUERY_ID ( )": describe_result,
}  # fmt: skip
