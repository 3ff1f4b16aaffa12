"""duckdb:PATH is a DuckDB file; see duckdb.bash."""

import json
import re
import subprocess
import zlib

import engines


class Engine(engines.Engine):
    kind = "duckdb"
    types = {
        "int": "INTEGER", "bigint": "BIGINT", "unsigned": "UBIGINT", "decimal": "DECIMAL",
        "real": "FLOAT", "double": "DOUBLE", "text": "VARCHAR", "varchar": "VARCHAR",
        "folding": "VARCHAR COLLATE NOCASE.NOACCENT", "uuid": "UUID", "binary": "BLOB",
        "boolean": "BOOLEAN", "date": "DATE", "time": "TIME", "timestamp": "TIMESTAMP",
        "zoned": "TIMESTAMPTZ", "json": "JSON", "rawjson": "JSON", "interval": "INTERVAL",
        "varbits": "BIT", "texts": "VARCHAR[]", "ints": "BIGINT[]", "reals": "FLOAT[]",
        "stamps": "TIMESTAMPTZ[]", "uuids": "UUID[]", "booleans": "BOOLEAN[]",
        "nanos": "TIMESTAMP_NS",
        "composite": 'STRUCT(label VARCHAR, amount DECIMAL(9, 2), ratio FLOAT, "at" TIMESTAMP, list INTEGER[], raw BLOB)',
    }  # fmt: skip

    def __init__(self, path):
        self.path = path

    def url(self):
        return "duckdb:" + self.path

    def place_of(self, case):
        """Each job opens its file anew, which is slow for one with hundreds of tables."""
        return Engine(f"{self.path}.{zlib.crc32(case.encode()) % 16}")

    def execute(self, statements):
        self.run_script(f"BEGIN; {statements} COMMIT;")

    def run_script(self, script):
        subprocess.run(["duckdb-sql", self.path], input=script.encode(), check=True)

    def literal(self, kind, value):
        if kind in ("date", "timestamp", "zoned"):
            if re.search("-00|-02-3", value):
                raise engines.Unsupported(value)
            value = re.sub(r"(\S+)(.*) BC", r"\1 (BC)\2", value)
        if kind == "composite":
            fields = json.loads(value, parse_float=str)
            fields["raw"] = fields["raw"] and re.sub("..", r"\\x\g<0>", fields["raw"])
            parts = (f"'{name}': {'NULL' if each is None else self.text(str(each))}" for name, each in fields.items())
            return f"{{{', '.join(parts)}}}::{self.types[kind]}"
        if self.types[kind].endswith("[]"):
            if "]=" in value:
                raise engines.Unsupported(value)
            elements = json.loads(value, parse_float=str)
            if any(isinstance(each, list) for each in elements):
                raise engines.Unsupported(value)
            return "[" + ", ".join("NULL" if e is None else self.text(str(e)) for e in elements) + "]"
        if kind == "binary":
            value = re.sub("..", r"\\x\g<0>", value)
        return self.text(value).replace("\0", "' || chr(0) || '")
