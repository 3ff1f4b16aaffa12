"""Keys, columns and whole tables. See t/lib/cases.py."""

LOW, HIGH = -(2**63), 2**63 - 1
SKEWED = [(i, "x") for i in (*range(1, 5001), LOW, HIGH)]
ANALYZE = {"postgres": "ANALYZE {t};", "mysql": "ANALYZE TABLE {t};", "mariadb": "ANALYZE TABLE {t};"}
WIDE = [("id", "int"), *((f"c{i}", "int") for i in range(1, 1000))]
FLAGGED = "2026-03-01T10:00:00Z"
PAIRS = "a int; b int; v varchar"
ODD = 'we"i`rd $1 \'é'
MARKS = [
    ("_fivetran_deleted", "boolean", 0, 1),
    ("_peerdb_is_deleted", "int", 0, 1),
    ("_ab_cdc_deleted_at", "zoned", None, "2026-03-01 10:00:00"),
    ("__deleted", "varchar", "false", "true"),
    ("_dlt_valid_to", "timestamp", "9999-12-31 00:00:00", "2026-03-01 10:00:00"),
    ("_dlt_valid_to", "varchar", "9999-12-31T00:00:00Z", "2026-03-01T10:00:00Z"),
    ("_sling_deleted_at", "zoned", None, "2026-03-01 10:00:00"),
    ("_sling_synced_op", "varchar", "U", "D"),
    ("__artie_delete", "boolean", 0, 1),
]
LONG = "n" * 62


def unique(column, not_null):
    change = {"postgres": f"ALTER {column} SET", "mysql": f"MODIFY {column} int", "mariadb": f"MODIFY {column} int"}
    return {kind: f"ALTER TABLE {{t}} ADD UNIQUE ({column}){f', {sql} NOT NULL' * not_null};" for kind, sql in change.items()}


def joined(row):
    """A table large enough for its buckets to be hashed whole, with this as its row 700."""
    rows = [(i, *(row if i == 700 else (None, i % 2 or None, "|"))) for i in range(1, 1501)]
    return Table("id int; a varchar; n int; b varchar", rows, after=ANALYZE)


CASES = [
    Case("joined-rows", joined(("é|1", 1, "")), joined(("é|1", 1, ""))),
    Case("joined-rows-with-a-null-moved", joined((None, None, "")), joined(("", None, None)), changed=[700]),
    Case("joined-rows-with-a-separator-moved", joined(("x|", None, "y")), joined(("x", None, "|y")), changed=[700]),
    Case("absent-table", values("int", 1), None, exit=2, reason="does not exist"),
    Case("empty-target", Table("id int", [(0,), (5,)]), Table("id int", []), missing=[0, 5]),
    Case("empty-source", Table("id int", []), Table("id int", [(0,)]), extra=[0]),
    Case("both-empty", Table("id int", []), Table("id int", []), "--checks min_key,max_key,row_checksum"),
    Case(
        "columns-pair-by-name",
        Table("id int; gone text; Note text", [(1, "x", "n")], after={
            kind: "ALTER TABLE {t} DROP COLUMN gone;" for kind in ("postgres", "mysql", "mariadb")}),
        Table("_sdc_batched_at timestamp; gone text; note varchar; id int", [("2026-01-01 00:00:00", "x", "n", 1)]),
    ),
    Case(
        "odd-column-name",
        Table([("id", "int"), (ODD, "int"), ("select", "int")], [(1, 1, 1)]),
        Table([("id", "int"), (ODD, "int"), ("select", "int")], [(1, 2, 1)]),
        changed=[1], columns=[ODD],
    ),
    Case(
        "column-that-the-target-lacks",
        values("int", 1), Table("id int", [(1,)]),
        exit=2, reason="column v is absent from the target",
    ),
    Case(
        "other-columns-are-still-compared",
        Table("id int; order_total int; v int", [(1, 1, 1), (2, 1, 1)]),
        Table("id int; OrderTotl int; v int", [(1, 9, 1), (2, 1, 2)]),
        exit=2, changed=[2], reason="did you mean --map order_total=OrderTotl?",
    ),
    *(
        Case(
            f"names-in-snake-case-{key}", Table(f"{key} int; {price} int", [(1, 5), (2, 6)], key=key),
            Table(f"{other_key} int; {other_price} int", [(1, 5), (2, 7)], key=other_key), f"--key {key}", changed=[2],
        )
        for key, price, other_key, other_price in (("ItemId", "unitPrice", "item_id", "unit_price"), ("item_id", "unit_price", "ItemId", "unitPrice"))
    ),
    Case("names-in-doubt", Table("id int; abc int", [(1, 1)]), Table("id int; a_bc int; ab_c int", [(1, 1, 1)]), exit=2, reason="abc is absent"),
    Case(
        "name-cut-by-the-target", Table(f"id int; {LONG}xy int", [(1, 1), (2, 2)]), Table(f"id int; {LONG}x int", [(1, 1), (2, 3)]),
        changed=[2], only=lambda source, target: target == "postgres",
    ),
    Case("name-that-no-limit-cut", Table(f"id int; {LONG}x int", [(1, 1)]), Table(f"id int; {LONG} int", [(1, 1)]), exit=2, reason="is absent"),
    Case("only-extra-rows", values("int", 1), values("int", 1, 2), extra=[2], reason="--tolerate extra-rows would excuse these"),
    Case(
        "absent-column-fails-the-schema",
        values("int", 1), Table("id int", [(1,)]),
        "--checks schema_compatibility,row_count", exit=1, reason="column v is absent",
    ),
    Case("excluded-column", values("int", 1), Table("id int", [(1,)]), "--exclude v"),
    Case(
        "mapped-columns",
        values("int", 1, 2), Table("k int; w int; v int", [(1, 1, 0), (2, 3, 2)], key="k"),
        "--map id=k,v=w", changed=[2], columns=["v"],
    ),
    Case("filtered", values("int", 1, 2, 3), values("int", 9, 9), "--where id>1", changed=[2], missing=[3]),
    Case(
        "composite-key",
        Table(PAIRS, [(1, 1, "x"), (1, 2, "y"), (1, 23, "z"), (12, 3, "w")], key="a,b"),
        Table(PAIRS, [(1, 1, "x"), (1, 2, "Y"), (1, 23, "w"), (12, 3, "z")], key="a,b"),
        changed=[(1, 2), (1, 23), (12, 3)],
    ),
    Case(
        "null-in-key",
        Table(PAIRS, [(1, 1, "x"), (1, None, "y"), (None, None, "z"), (None, 2, "w")], key=""),
        Table(PAIRS, [(1, 1, "x"), (1, None, "y"), (None, 2, "W")], key=""),
        "--key a,b", missing=[(None, None)], changed=[(None, 2)],
    ),
    Case(
        "null-keys-on-both-sides",
        Table(PAIRS, [(1, None, "y")], key=""), Table(PAIRS, [(1, None, "y")], key=""),
        "--key a,b --checks null_key_count,row_checksum", exit=1, reason="null_key_count: source 1, target 1",
    ),
    Case(
        "duplicates-on-both-sides",
        Table(PAIRS, [(1, 1, "x")] * 3 + [(None, 1, "x")] * 2, key=""),
        Table(PAIRS, [(1, 1, "x")] * 3 + [(None, 1, "x")] * 2, key=""),
        "--key a,b --checks duplicate_key_count,row_checksum", exit=1, reason="duplicate_key_count: source 2, target 2",
    ),
    Case(
        "duplicated-row",
        values("text", "a", "b"),
        Table("id int; v text", [(1, "a"), (2, "b"), (2, "b"), (2, "b")], key=""),
        duplicate=[2],
    ),
    Case(
        "no-key",
        Table(PAIRS, [(1, 1, "x"), (1, 1, "x"), (2, None, "y"), (3, 3, "z")], key=""),
        Table(PAIRS, [(1, 1, "x"), (2, None, "Y"), (3, 3, "z")], key=""),
        duplicate=[(1, 1, "x")], missing=[(2, None, "y")], extra=[(2, None, "Y")],
    ),
    Case(
        "skewed-keys",
        Table("id bigint; v varchar", SKEWED, after=ANALYZE),
        Table("id bigint; v varchar", [(i, "y" if i in (777, LOW, HIGH) else v) for i, v in SKEWED], after=ANALYZE),
        changed=[777, LOW, HIGH],
    ),
    Case(
        "soft-deletes",
        Table("id int; v text", [(1, "a"), (3, "c")]),
        Table("id int; v text; _sdc_deleted_at varchar", [(1, "a", None), (2, None, FLAGGED), (3, None, FLAGGED), (4, "d", None)]),
        missing=[3], extra=[4],
    ),
    Case(
        "soft-deletes-as-timestamps",
        values("int", 1),
        Table("id int; v int; _SDC_DELETED_AT timestamp", [(1, 1, None), (2, 2, "2026-03-01 10:00:00")]),
    ),
    *(
        Case(
            f"mark{name}-{kind}",
            Table("id int", [(1,), (2,), (3,)]),
            Table(f"id int; {name} {kind}", [(1, live), (2, None), (3, dead), (4, dead), (5, live)]),
            missing=[3], extra=[5], says=f"whose {name} is",
        )
        for name, kind, live, dead in MARKS
    ),
    Case(
        "history-of-one-key",
        values("text", "new", "new"),
        Table("id int; v text; _fivetran_active boolean", [(1, "old", 0), (1, "new", 1), (2, "new", 0), (2, "old", 1)], key=""),
        changed=[2],
    ),
    Case(
        "mark-that-both-sides-have",
        Table("id int; __deleted boolean", [(1, 1), (2, 0)]), Table("id int; __deleted boolean", [(1, 1), (2, 1)]),
        changed=[2],
    ),
    Case(
        "unique-index-as-key",
        Table(PAIRS, [(1, 1, "x"), (2, 2, "y")], key="", after=unique("b", not_null=True)),
        Table(PAIRS, [(1, 1, "x"), (2, 2, "z")], key=""),
        changed=[2], only=lambda source, target: source in ANALYZE,
    ),
    Case(
        "unique-index-that-allows-null",
        Table("b int; v int", [(2, 1)], key="", after=unique("b", not_null=False)), Table("b int; v int", [(2, 2)], key=""),
        missing=[(2, 1)], extra=[(2, 2)],
    ),
    Case(
        "unique-index-that-is-excluded",
        Table("b int; v int", [(1, 7)], key="", after=unique("b", not_null=True)), Table("b int; v int", [(9, 7)], key=""),
        "--exclude b",
    ),
    Case(
        "wide-table",
        Table(WIDE, [(1, *[0] * 999), (2, *[0] * 999)]),
        Table(WIDE, [(1, *[0] * 999), (2, *[0] * 998, 1)]),
        changed=[2], columns=["c999"],
    ),
]  # fmt: skip
