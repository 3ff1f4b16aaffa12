"""odbc:SERVER/DATABASE is a database of servers.bash, and odbc:PATH a SQLite file; see odbc.bash."""

import os
import sqlite3
import subprocess

import engines

ODBC = os.path.join(os.path.dirname(os.path.abspath(__file__)), "odbc.bash")
# ODBC has no other types. It gives them as text, which the cases do not expect of them.
KINDS = "int bigint decimal real double text varchar folding latin1 binary date time timestamp".split()


def shell(function, *arguments):
    command = ["bash", "-c", f'source "$0"; source "$1"; {function} "${{@:2}}"', engines.SERVERS, ODBC, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.strip()


def through_odbc(native, *more_kinds):
    class Through(native):
        kind = "odbc"
        can_hash = False
        types = {kind: native.types[kind] for kind in (*KINDS, *more_kinds)}

        def __init__(self, argument):
            super().__init__(argument)
            self.address = shell("odbc_url", self.server, self.database)

    return Through


class SQLite(engines.Engine):
    kind = "sqlite"
    can_hash = False
    types = {
        "int": "INTEGER", "bigint": "BIGINT", "double": "DOUBLE", "text": "TEXT", "varchar": "VARCHAR(80)",
        "binary": "BLOB", "date": "DATE", "timestamp": "TIMESTAMP",
    }  # fmt: skip

    def __init__(self, path):
        self.path, self.address = path, shell("sqlite_url", path)

    def url(self):
        return self.address

    def knows(self, type_name):
        """Its dates and times are text."""
        return super().knows(type_name) and type_name not in ("date", "timestamp")

    def execute(self, statements):
        connection = sqlite3.connect(self.path)
        connection.create_function("exactly", 1, float)  # SQLite's own parser can be a bit out
        connection.executescript(f"BEGIN; {statements} COMMIT;")
        connection.close()

    def literal(self, kind, value):
        if value in ("NaN", "Infinity", "-Infinity"):
            raise engines.Unsupported(value)
        if kind == "binary":
            return f"X'{value}'"
        text = f"CAST(X'{value.encode().hex()}' AS TEXT)"
        return f"exactly({text})" if kind == "double" else text


def Engine(argument):
    if argument.startswith("/"):
        return SQLite(argument)
    if shell("server_engine", argument.split("/")[0]) == "postgres":
        return through_odbc(engines.Postgres, "char", "uuid", "boolean", "zoned")(argument)
    return through_odbc(engines.MariaDB, "unsigned")(argument)
