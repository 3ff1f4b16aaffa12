"""Text, binary, UUIDs and the types that have no portable form. See t/lib/cases.py."""

SORTED_DIFFERENTLY = [(key,) for key in ("a-b", "aa", "B1", "_z", "Zed", "é1")]
KEY_CHECKS = "--checks row_count,distinct_key_count,min_key,max_key,row_checksum"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"
BARE = UUID.replace("-", "")
HAVE_UUIDS = {"postgres", "mariadb", "duckdb"}
HOSTILE = ["it's", "back\\", '"; DROP TABLE x; --', "$1", "%s", "~", "|", "", " ", "\n"]


def hexed(text):
    return text.encode().hex()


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
    *pairs(
        "uuid-against-text", ("uuid", "varchar"),
        equal=[(UUID + "1", UUID.upper() + "1"), (UUID + "2", BARE + "2"), (UUID + "3", BARE.upper() + "3")],
        differ=[(UUID + "4", BARE + "5"), (UUID + "6", BARE + "6 "), (UUID + "7", BARE + "-7"), (UUID + "8", "{" + UUID + "8}")],
        only=lambda source, target: {source, target} <= HAVE_UUIDS, hashed="server",
    ),
    *pairs(
        "uuid-against-bytes", ("uuid", "binary"),
        equal=[(UUID + "1", BARE + "1")], differ=[(UUID + "2", BARE + "3"), (UUID + "4", BARE + "400"), (UUID + "5", "")],
        only=lambda source, target: {source, target} <= HAVE_UUIDS, hashed="server",
    ),
    Case(
        "bytes-key-shown-as-uuid",
        Table("k binary; v int", [(BARE + "1", 1), (BARE + "2", 1), ("ff", 1)], key="k"),
        Table("k uuid; v int", [(UUID + "1", 1), (UUID + "2", 2)], key="k"),
        changed=[UUID + "2"], missing=["ff"], only=lambda source, target: target in HAVE_UUIDS,
    ),
    Case("two-texts-are-no-uuids", values("varchar", UUID + "1"), values("varchar", BARE + "1"), changed=[1]),
    *pairs(
        "text-against-char", ("varchar", "char(4)"),
        equal=[("ab", "ab"), ("", ""), (" é", " é")], differ=[("ab ", "ab"), ("ab\t", "ab"), ("ab", " ab"), (None, "")],
        both_ways=False, hashed="server",
    ),
    *pairs(
        "text-that-fills-a-char", ("varchar", "char(4)"), equal=[("é   ", "é")], differ=[("é    ", "é")],
        both_ways=False, wide=True, only=lambda source, target: target == "postgres",
    ),
    *pairs(
        "bytes-kept-as-text", ("binary", "varchar"),
        equal=[(hexed("Zürich"), "Zürich"), (hexed("a|b"), "a|b"), (hexed("c0ffee"), "c0ffee"), ("", "")],
        differ=[(hexed("ab"), "6162"), (hexed("a"), "A"), ("e9", "é")],
        says="the same bytes", hashed="server",
    ),
    *pairs(
        "bytes-kept-as-hex", ("binary", "varchar"),
        equal=[(hexed("c0ffee"), hexed("c0ffee")), ("00ff", "00FF")], differ=[(hexed("cd"), "cd"), ("0a", "a")],
        hashed="server",
    ),
    *pairs(
        "bytes-kept-as-base64", ("binary", "varchar"),
        equal=[("c0000201", "wAACAQ=="), ("fbfffe", "+//+"), ("", ""), ("d76df8", "1234")],
        differ=[("00ff", "AP4="), ("00ff", "AP9="), ("00ff", "AP8"), ("abcd", "abcd")], says="in base64",
    ),
    *pairs(
        "bytes-kept-with-an-escape", ("binary", "varchar"),
        equal=[("c0ffee", "\\xc0ffee"), ("", "\\x"), ("0a", "\\x0A")], differ=[("00ff", "\\x00fe"), ("00ff", "00ff"), ("", "")], says="as \\x and hex",
    ),
    Case(
        "one-spelling-in-every-window",
        Table("id int; v binary; ts timestamp", [(1, "00ff", "2026-03-01 10:00:00"), (2, "0aff", "2026-03-01 10:00:00"), (3, "0bff", "2026-03-02 10:00:00")]),
        Table("id int; v varchar; ts timestamp", [(1, "AP8=", "2026-03-01 10:00:00"), (2, "Cv8=", "2026-03-01 10:00:00"), (3, "0bff", "2026-03-02 10:00:00")]),
        "--timestamp ts --from 2026-03-02 --to 2026-03-03", changed=[3],
    ),
    Case("empty-as-null-is-named", values("text", "", "a"), values("text", None, "a"), changed=[1], reason="--tolerate empty-as-null would"),
    Case(
        "spelling-with-no-value-in-common",
        values("binary", *[hexed(f"only {n}") for n in range(100)], hexed("x")),
        Table("id int; v varchar", [*((n + 200, f"just {n}") for n in range(100)), (101, "x")]),
        missing=list(range(1, 101)), extra=list(range(200, 300)),
    ),
    Case(
        "bytes-key-shown-as-text",
        Table("k binary; v int", [(hexed("é"), 1), (hexed("b"), 1), ("ff", 1)], key="k"),
        Table("k varchar; v int", [("é", 2), ("b", 1)], key="k"),
        changed=["é"], missing=["ff"],
    ),
    *pairs("address-against-text", ("inet", "text"), [("10.0.0.1", "10.0.0.1"), ("::1/64", "::1/64")], [("10.0.0.1/8", "10.0.0.1")]),
    *pairs("range-against-text", ("range", "text"), [("[1,3]", "[1,4)"), ("[2,2)", "empty")], [("[1,3)", "[1,4)")]),
    *pairs("time-in-utc", ("timetz", "time"), [("10:00:00.5+00", "10:00:00.5")], [("10:00+01", "10:00:00"), ("10:00+01", "09:00:00"), ("10:00+00:30", "10:00:00")]),
    *pairs("time-and-offset", ("timetz", "timetz"), [("10:00+02", "10:00:00+02:00")], [("10:00+02", "08:00+00")], both_ways=False),
    *pairs("markup", ("xml", "xml"), [("<a b='1'/>", "<a b='1'/>")], [("<a>b</a>", "<a>b </a>")], both_ways=False, hashed="server"),
    *pairs("points", ("point", "point"), [("1.5,-2", "1.5,-2")], [("1,2", "2,1")], both_ways=False, hashed="server"),
    Case(
        "incomparable-column",
        Table("id int; v date; w int", [(1, "2026-01-01", 1), (2, None, 1)]),
        Table("id int; v decimal(9,2); w int", [(1, 1, 1), (2, None, 2)]),
        exit=2, changed=[2], columns=["w"], reason="(9,2)); use --exclude, or convert it with --source-expr",
        only=lambda source, target: target not in ("snowflake", "sqlite", "odbc") and source != "sqlite",
    ),
]  # fmt: skip
