"""Text, binary, UUIDs and the types that have no portable form. See t/lib/cases.py."""

SORTED_DIFFERENTLY = [(key,) for key in ("a-b", "aa", "B1", "_z", "Zed", "é1")]
KEY_CHECKS = "--checks row_count,distinct_key_count,min_key,max_key,row_checksum"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"
HOSTILE = ["it's", "back\\", '"; DROP TABLE x; --', "$1", "%s", "~", "|", "", " ", "\n"]

CASES = [
    Case(
        "collation",
        Table("k folding", SORTED_DIFFERENTLY, key="k"),
        Table("k varchar", SORTED_DIFFERENTLY, key="k"),
        KEY_CHECKS,
    ),
    Case(
        "keys-that-a-collation-confuses",
        Table("k folding; v int", [("a", 1), ("A", 2), ("á", 3), ("a ", 4)], key=""),
        Table("k folding; v int", [("a", 1), ("A", 9), ("a ", 4), ("à", 3)], key=""),
        "--key k --checks duplicate_key_count,row_checksum",
        changed=["A"], missing=["á"], extra=["à"],
    ),
    Case(
        "hostile-keys",
        Table("k varchar; v int", [(key, 1) for key in HOSTILE], key="k"),
        Table("k varchar; v int", [(key, 2) for key in HOSTILE], key="k"),
        changed=HOSTILE,
    ),
    Case(
        "nul-in-key",
        Table("k varchar", [("a\0b",), ("a",)], key="k"),
        Table("k varchar", [("a",)], key="k"),
        missing=["a\0b"],
    ),
    Case(
        "column-borders",
        Table("id int; a text; b text", [(1, "north", "east"), (2, "p|q", "r"), (3, None, "k"), (4, "x", "y"), (5, "1|a", None), (6, "", None)]),
        Table("id int; a text; b text", [(1, "nor", "theast"), (2, "p", "q|r"), (3, "k", None), (4, "x", "y"), (5, None, "a"), (6, None, "")]),
        changed=[1, 2, 3, 5, 6], columns=["a", "b"],
    ),
    Case(
        "number-borders",
        Table("id int; a int; b int", [(1, 1, 23), (2, None, 5)]),
        Table("id int; a int; b int", [(1, 12, 3), (2, 5, None)]),
        changed=[1, 2],
    ),
    Case(
        "null-lookalikes",
        values("text", None, None, None, None, None, None),
        values("text", "NULL", "<null>", "\\N", "", "~", None),
        changed=[1, 2, 3, 4, 5],
    ),
    Case(
        "empty-as-null",
        values("text", "", None, " ", "a"),
        values("text", None, "", None, "a"),
        "--tolerate empty-as-null", changed=[3],
    ),
    Case(
        "mixed-charsets",
        Table("k latin1; v text", [("café", "😀"), ("zoë", "ok"), ("?", "q")], key="k"),
        Table("k varchar; v text", [("café", "?"), ("zoë", "ok"), ("?", "q"), ("😀", "q")], key="k"),
        changed=["café"], extra=["😀"],
    ),
    Case(
        "misread-charset",
        Table("k latin1", [("a",), ("it’s",)], key="k"),
        Table("k varchar", [("a",), ("it\x92s",)], key="k"),
        missing=["it’s"], extra=["it\x92s"],
    ),
    Case(
        "padding",
        Table("id int; c char(5); v text", [(1, "EU", "a"), (2, "EU", "a "), (3, "US", "z\n"), (4, "US", "b")]),
        Table("id int; c varchar; v varchar", [(1, "EU   ", "a"), (2, "EU", "a"), (3, "US", "z"), (4, "US\t", "b")]),
        changed=[2, 3, 4], columns=["c", "v"],
    ),
    Case(
        "padded-key",
        Table("k char(5); v int", [("EU", 1), ("US", 1)], key="k"),
        Table("k varchar; v int", [("EU   ", 1), ("US  ", 2)], key="k"),
        changed=["US"],
    ),
    Case(
        "binary-key",
        Table("k binary", [("00000001",), ("80000000",), ("FF275C00",), ("",)], key="k"),
        Table("k binary", [("00000001",), ("ff275c00",), ("",)], key="k"),
        missing=["80000000"],
    ),
    Case("empty-binary", values("binary", "", "00"), values("binary", None, "0000"), changed=[1, 2]),
    Case(
        "binary-loaded-as-hex",
        Table("k binary; v binary", [("ab01", "ff"), ("cd", "0a"), ("ee", "01")], key="k"),
        Table("k varchar; v text", [("AB01", "Ff"), ("CD", "0b"), ("not hex", "01")], key="k"),
        changed=["cd"], missing=["ee"], extra=["not hex"],
    ),
    Case("nil-uuid", values("uuid", "00000000-0000-0000-0000-000000000000"), values("uuid", None), changed=[1]),
    Case(
        "uuid-loaded-as-text",
        Table("k uuid; v int", [(UUID + "1", 1), (UUID + "2", 1), (UUID + "3", 1)], key="k"),
        Table("k varchar; v int", [(UUID + "1", 1), (UUID + "2", 2), ("junk", 1)], key="k"),
        changed=[UUID + "2"], missing=[UUID + "3"], extra=["junk"],
    ),
    Case(
        "json-by-value",
        values("json", '{"a": 1, "b": [2.50, "1.0"]}', '{"a": 1}', '["1.0"]', "10"),
        values("json", '{"b":[2.5,"1.0"],"a":1}', '{"a": 2}', '["1"]', "100"),
        changed=[2, 3, 4], only=lambda source, target: source == target and source in ("postgres", "mysql"),
    ),
    Case(
        "json-across-engines",
        values("json", "1"),
        values("json", "1"),
        exit=2, reason="column v", only=lambda source, target: source != target,
    ),
    Case(
        "incomparable-column",
        values("point", "1,2"),
        values("json", '{"type":"Point","coordinates":[1,2]}'),
        exit=2, reason="column v cannot be compared",
    ),
    Case("number-against-text", values("int", 1), values("text", "1"), exit=2, reason="column v"),
]  # fmt: skip
