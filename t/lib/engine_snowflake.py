"""snowflake:SCHEMA is a schema at $SNOWFLAKE_URL; see snowflake.bash. Names go in upper case."""

import datetime
import os
import re
import subprocess

import engines

OFFSET = datetime.timezone(datetime.timedelta(hours=5, minutes=45))


class Engine(engines.Engine):
    kind = "snowflake"
    has_indexes = False
    types = {
        "int": "NUMBER(38, 0)", "bigint": "NUMBER(38, 0)", "unsigned": "NUMBER(20, 0)",
        "decimal": "NUMBER", "double": "FLOAT", "text": "VARCHAR", "varchar": "VARCHAR",
        "uuid": "VARCHAR(36)", "folding": "VARCHAR COLLATE 'en-ci-ai'", "binary": "BINARY",
        "boolean": "BOOLEAN", "date": "DATE", "time": "TIME", "timestamp": "TIMESTAMP_NTZ",
        "zoned": "TIMESTAMP_TZ(6)", "json": "VARIANT", "nanos": "TIMESTAMP_NTZ(9)",
    }  # fmt: skip

    def __init__(self, schema):
        self.schema = schema

    def url(self):
        account = os.environ["SNOWFLAKE_URL"]
        return f"{account}{'&' if '?' in account else '?'}schema={self.schema}"

    def execute(self, statements):
        subprocess.run(["snowflake-sql", self.url()], input=statements.encode(), check=True)

    def name(self, name):
        return super().name(name.upper())

    def text(self, text):
        return "'" + re.sub(r"[\0-\x1f'\\]", lambda match: f"\\x{ord(match[0]):02x}", text) + "'"

    def query_for(self, rows, kinds):
        """VALUES cannot hold a VARIANT."""
        return "SELECT " + " UNION ALL SELECT ".join(rows) if "json" in kinds else super().query_for(rows, kinds)

    def literal(self, kind, value):
        if kind == "json":
            return f"PARSE_JSON({self.text(value)})"
        if kind in ("date", "timestamp", "zoned") and re.search("-00|-02-3|inf|BC", value):
            raise engines.Unsupported(value)
        if kind == "zoned":
            value = str(datetime.datetime.fromisoformat(value + "+00:00").astimezone(OFFSET))
        if kind == "double":
            value = value.replace("Infinity", "inf")
        return f"X'{value}'" if kind == "binary" else self.text(value)
