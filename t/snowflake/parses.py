"""parses.py EVENTS: puts the statements that the stand-in saw to sqlglot's Snowflake parser.

Of statements that differ only in names, constants and the length of lists, the shortest stands
for all.
"""

import json
import re
import sys

import sqlglot


def shape(sql):
    sql = re.sub(r"""'[^']*'|(?:"[^"]*")+|\b\d+\b""", "#", sql)
    return frozenset(re.split(r", | OR | WHERE | FROM ", sql))


with open(sys.argv[1], encoding="utf-8") as events:
    statements = {json.loads(line).get("sql") for line in events} - {None}
shapes = {shape(sql): sql for sql in sorted(statements, key=len, reverse=True)}
for sql in shapes.values():
    if sql == "DESCRIBE RESULT LAST_QUERY_ID()":  # straight from Snowflake's manual; sqlglot lacks it
        continue
    (tree,) = sqlglot.parse(sql, read="snowflake")
    assert not isinstance(tree, sqlglot.exp.Command), f"not understood: {sql}"
print(f"{len(statements)} statements in {len(shapes)} shapes")
sys.exit(not statements)
