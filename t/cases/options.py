"""Conditions, expressions, amounts and zones. See t/lib/cases.py."""

# In 2026, Berlin's clocks skip from 02:00 to 03:00 on March 29 (01:00 UTC), and go back from 03:00
# to 02:00 on October 25 (01:00 UTC).
BERLIN = "--source-zone Europe/Berlin"
AROUND_CHANGES = [
    ("2026-03-29 01:59:59", "2026-03-29 00:59:59"), ("2026-03-29 03:00:00", "2026-03-29 01:00:00"),
    ("2026-10-25 01:59:59", "2026-10-24 23:59:59"), ("2026-10-25 02:00:00", "2026-10-25 01:00:00"),
    ("2026-10-25 02:45:00", "2026-10-25 01:45:00"), ("2026-10-25 03:00:00", "2026-10-25 02:00:00"),
]  # fmt: skip
# Each row is owned by exactly one of these adjacent windows.
BORDERS = ["03-29T00:30", "03-29T01:00", "10-25T00:00", "10-25T00:30", "10-25T01:30", "10-25T02:00", "10-26T00:00"]
OWNED = [[1], [2, 3], [], [4], [5], [6]]

CASES = [
    Case(
        "one-shard", values("int", 1, 2, 3),
        Table("shard int; id int; v int", [(1, 1, 1), (1, 2, 9), (2, 1, 7), (2, 3, 3)], key="shard,id"),
        "--target-where shard=1", changed=[2], missing=[3],
    ),
    Case("both-conditions", values("int", 1, 2, 3), values("int", 9, 9, 9), "--where id>1 --source-where 'id=1 OR id=2'", changed=[2], extra=[3]),
    Case(
        "expressions", values("varchar", "a", "b", None), values("varchar", "A", "b", None),
        "--source-expr v=upper(v)", changed=[2], says="expression on the source: v", hashed="server",
    ),
    Case(
        "expression-as-key", values("int", 1, 2), Table("id int; v int", [(101, 1), (102, 3), (1, 1)]),
        "--target-expr id=id-100", changed=[2], extra=[-99],
    ),
    Case(
        "expression-for-a-column-of-the-target",
        Table("id int; a int", [(1, 1), (2, 1)]), Table("id int; a int; twice int", [(1, 1, 2), (2, 1, 3)]),
        "--source-expr twice=a*2", changed=[2], columns=["twice"],
    ),
    Case("expression-that-fails", values("int", 1), values("int", 1), "--source-expr v=nope", exit=2, reason="expression for v"),
    *pairs(
        "within-an-amount", ("decimal(30,4)", "decimal(30,2)"),
        equal=[("1.0049", "1"), ("-0.005", "0"), ("10000000000000000000.01", "10000000000000000000")],
        differ=[("1.0101", "1"), ("10000000000000000000.02", "10000000000000000000"), ("0", None)],
        options="--within v=0.01", as_key=False, wide=True, says="v may differ by up to 0.01", hashed="server",
    ),
    *pairs("floats-within", ("double", "double"), [("1.01", "1")], [("1.0100000000000002", "1")], "--within v=0.01", False, False, wide=True),
    *pairs(
        "times-within", ("timestamp", "timestamp"),
        equal=[("2026-03-01 23:59:59.75", "2026-03-02 00:00:00.25")], differ=[("2026-03-01 23:59:59.75", "2026-03-02 00:00:00.250001")],
        options="--within v=500ms", as_key=False, wide=True,
    ),
    Case("text-within", values("text", "1"), values("text", "1"), "--within v=1", exit=2, reason="neither a number nor a time"),
    Case("key-within", values("int", 1), values("int", 1), "--within id=1", exit=2, reason="part of the key"),
    Case("idle-exclusion", values("int", 1), values("int", 1), "--exclude idd", says="--exclude names idd"),
    Case("idle-mapping", values("int", 1), values("int", 1), "--map nope=v", says="--map names nope"),
    Case("idle-rule", values("int", 1), values("int", 1), "--within nope=1", says="rule for nope is not used"),
    Case("idle-zone", values("int", 1), values("int", 1), BERLIN, says="--source-zone is not used"),
    Case("tolerance-is-noted", values("text", ""), values("text", None), "--tolerate empty-as-null", says="counts as NULL: v"),
    *pairs(
        "local-times", ("timestamp", "zoned"),
        equal=[*AROUND_CHANGES, ("2026-10-25 02:30:00", "2026-10-25 00:30:00")],
        differ=[("2026-07-01 12:00:00", "2026-07-01 12:00:00"), ("2026-07-01 12:00:00", "2026-07-01 11:00:00"), ("2026-10-25 03:00:00", "2026-10-25 01:00:00")],
        options=BERLIN, both_ways=False, wide=True,
    ),
    *pairs(
        "local-target", ("zoned", "text"), [("2026-01-01 00:00:00", "2026-01-01 05:45:00"), ("2026-01-01 00:00:00", "2026-01-01 00:00:00Z")],
        [("2026-01-01 00:00:00", "2026-01-01 00:00:00")], "--target-zone +05:45", False, False,
    ),
    Case(
        "one-zone-on-both-sides",
        Table("id int; ts timestamp", [(1, "2026-07-01 12:00:00"), (2, "2026-07-01 12:30:00"), (3, "2026-07-01 10:30:00")]),
        Table("id int; ts timestamp", [(1, "2026-07-01 12:00:00")]),
        f"{BERLIN} --target-zone Europe/Berlin --timestamp ts --from 2026-07-01T10:00:00Z --to 2026-07-01T11:00:00Z",
        missing=[2], hashed="server",
    ),
    *(
        Case(
            "windows-while-clocks-change",
            Table("id int; ts timestamp", [(i, local) for i, (local, _) in enumerate(AROUND_CHANGES, 1)], index="ts"),
            Table("id int; ts zoned", []),
            f"{BERLIN} --timestamp ts --from 2026-{start}:00Z --to 2026-{end}:00Z", missing=owned,
        )
        for start, end, owned in zip(BORDERS, BORDERS[1:], OWNED)
    ),
]  # fmt: skip
