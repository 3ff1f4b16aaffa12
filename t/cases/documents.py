"""JSON, arrays, sets and maps. See t/lib/cases.py."""

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
SAME_JSON = [
    ('{"a": 1, "bb": [2.50, "1.0"]}', '{"bb":[2.5,"1.0"],\n"a":1}'),
    ('["é\\n/"]', '["\\u00e9\\u000a\\/"]'),
    ('[2.50, "\\"", 3.0, 10]', '[2.5, "\\"", 3, 10]'),
    ("[100, 0]", "[1e2, -0.0]"),
    ("null", "null"),
]
NEARLY_SAME_JSON = [
    ('["1.0"]', '["1"]'), ("[1, 2]", "[2, 1]"), ("[1]", '["1"]'), ('{"a": null}', "{}"), ("null", None),
    ('["a b"]', '["ab"]'), ("[]", "{}"), ('{"a": {"b": 1}}', '{"a": {"B": 1}}'), ("[true]", "[1]"),
    ('["\\"1.0]", 2.0]', '["\\"1]", 2.0]'), ('["\\\\", "1.50", 2.0]', '["\\\\", "1.5", 2.0]'), ('["v1.0x", 2.0]', '["v1x", 2.0]'),
]  # fmt: skip
FIELDS = '{"label": "a \\"b\\", c", "amount": 1.50, "ratio": 0.1, "at": "2026-03-01 10:00:00.5", "list": [1, 2], "raw": "00ff"}'
NULL_FIELDS = '{"label": null, "amount": null, "ratio": null, "at": null, "list": null, "raw": null}'

CASES = [
    *pairs("json-against-json", ("json", "json"), SAME_JSON, NEARLY_SAME_JSON, both_ways=False, wide=True),
    *pairs(
        "json-against-text", ("json", "text"),
        equal=SAME_JSON,
        differ=[*NEARLY_SAME_JSON, ('"a"', "a"), ("[1]", "[1] [1]"), ("[1]", "[1,]"), ('["?"]', '["\\ud800"]'), ("null", "")],
        wide=True,
    ),
    *pairs(
        "json-numbers-stay-exact", ("rawjson", "text"),
        equal=[("[18446744073709551617.0]", "[18446744073709551617]"), ('["a\\u0000"]', '[ "a\\u0000" ]')],
        differ=[("[18446744073709551617]", "[18446744073709551616]"), ("[0.1]", "[0.10000000000000000001]"), ('["a\\u0000b"]', '["a\\u0000c"]')],
        wide=True, as_key=False,
    ),
    Case(
        "json-within-one-engine-stays-on-its-server", values("json", "[1]"), values("json", "[1]"),
        hashed="server", only=lambda source, target: source == target and source != "duckdb",
    ),
    Case(
        "json-between-engines-under-hash-server",
        Table("id int; v json; w int", [(1, "1", 1)]), Table("id int; v json; w int", [(1, "1", 2)]),
        "--hash server", exit=2, changed=[1], reason="use --hash auto",
        only=lambda source, target: source != target and "postgres" in (source, target),
    ),
    Case(
        "unhashable-is-compatible", values("int", 1), values("text", "1"),
        "--hash server --checks schema_compatibility,row_count",
    ),
    *pairs(
        "repeated-keys", ("rawjson", "rawjson"),
        equal=[('{"a": 1, "b": 0, "a": 2}', '{"b":0,"a":1,"a":2}')],
        differ=[('{"a": 2}', '{"a": 1, "a": 2}'), ('{"a": 1, "a": 2}', '{"a": 2, "a": 1}'), ('[{"a": 1, "a": 2}]', '[{"a": 3, "a": 2}]')], wide=True,
    ),
    *pairs(
        "repeats-that-a-type-drops", ("json", "text"), [('{"a": 2}', '{"a": 1, "a": 2}')], [('{"a": 1}', '{"a": 1, "a": 2}')],
        wide=True, only=lambda *kinds: set(kinds) <= {"postgres", "mysql", "snowflake"},
    ),
    *pairs("array-bounds", ("ints", "ints"), [("[0:1]=[1, 2]",) * 2], [("[0:1]=[1, 2]", "[1, 2]"), ("[0:1]=[1, 2]", "[2:3]=[1, 2]")]),
    *pairs("array-bounds-against-json", ("ints", "json"), [("[1:2]=[1, 2]", "[1, 2]")], [("[0:1]=[1, 2]", "[1, 2]"), ("[1:1][10:10]=[[1]]", "[[1]]")]),
    *pairs("array-bounds-against-text", ("ints", "text"), [("[-1:0]=[1, 2]", "[-1:0]={1,2}")], [("[0:1]=[1, 2]", "{1,2}"), ("[1, 2]", "[0:1]={1,2}")]),
    *pairs(
        "composite-against-json", ("composite", "json"),
        equal=[(FIELDS, FIELDS.replace(" 10:00:00.5", "T11:00:00.500+01:00").replace("1.50", "1.5")), (NULL_FIELDS, NULL_FIELDS)],
        differ=[(NULL_FIELDS, None), (NULL_FIELDS, "{}"), (FIELDS, FIELDS.replace("1.50", '"1.50"')), (FIELDS, FIELDS.replace("[1, 2]", "[2, 1]")), (FIELDS, FIELDS.replace("00.5", "00.6"))],
    ),
    *pairs(
        "composite-against-text", ("composite", "text"),
        equal=[(NULL_FIELDS, "(,,,,,)"), (FIELDS, '("a ""b"", c",1.5,0.1,"2026-03-01 10:00:00.5","{1,2}","\\\\x00ff")')],
        differ=[(NULL_FIELDS, None), (NULL_FIELDS, '("",,,,,)'), (NULL_FIELDS, "(,,,,)"), (NULL_FIELDS, "(,,,,,,)")],
    ),
    *pairs(
        "composites", ("composite", "composite"), [(FIELDS, FIELDS), (NULL_FIELDS, NULL_FIELDS)],
        [(NULL_FIELDS, None), (FIELDS, FIELDS.replace("0.1", "0.10000001")), (FIELDS, FIELDS.replace("00ff", "00fe"))], both_ways=False,
    ),
    Case("two-texts-are-no-json", values("text", "[1]"), values("text", "[ 1]"), changed=[1]),
    *pairs(
        "texts-against-json", ("texts", "json"),
        equal=[('["a,b", "", null, "\\"NULL\\\\"]',) * 2, ("[]", "[]")],
        differ=[('["x", "y"]', '["y", "x"]'), ('["1"]', "[1]"), ("[null]", '["NULL"]'), ("[]", None), ('["a"]', '"a"')],
    ),
    *pairs(
        "integers-against-text", ("ints", "text"),
        equal=[("[1, null]", "{1,NULL}"), ("[9007199254740993]", "[9007199254740993.0]")],
        differ=[("[9007199254740993]", "[9007199254740992]"), ("[1]", '["1"]'), ("[1, 1]", "{1}")],
    ),
    *pairs("nested-arrays", ("ints", "json"), [("[[1, 2], [3, 4]]",) * 2], [("[[1, 2], [3, 4]]", "[1, 2, 3, 4]")], as_key=False),
    *pairs("arrays-of-two-types", ("ints", "decimals"), [("[1, 20]", "[1.0, 20.00]")], [("[1]", "[1.1]")], as_key=False),
    *pairs("arrays-of-one-type", ("decimals", "decimals"), [("[1.5]", "[1.50]")], [("[1.5]", "[1.51]")], both_ways=False, wide=True, hashed="server"),
    *pairs("floats-against-json", ("reals", "json"), [("[0.1, 0.1]", "[0.1, 0.10000000149011612]")], [("[0.1]", "[0.1000001]")], as_key=False),
    *pairs(
        "times-against-json", ("stamps", "json"),
        [('["2026-03-01 10:00:00.5Z"]', '["2026-03-01T11:00:00.500+01:00"]')], [('["2026-03-01 10:00:00Z"]', '["2026-03-01T10:00:00+01:00"]')],
        as_key=False,
    ),
    *pairs("uuids-against-json", ("uuids", "json"), [(f'["{UUID}"]', f'["{UUID.upper()}"]')], [(f'["{UUID}"]', f'["{UUID[:-1]}2"]')], as_key=False),
    *pairs("booleans-against-json", ("booleans", "json"), [("[true, false]",) * 2], [("[true]", '["true"]')], as_key=False),
    *pairs("bytes-against-json", ("blobs", "json"), [('["\\\\x0aff"]', '["0AFF"]')], [('["\\\\x0a"]', '["0a00"]')], as_key=False),
    *pairs(
        "set-against-array", ("set", "texts"),
        equal=[("x,r", '["r", "x"]'), ("x,w w", '["x", "w w"]'), ("", "[]")],
        differ=[("x,r", '["x"]'), ("x", '["x", "x"]'), ("", '[""]'), ("x,r", '["x,r"]')],
    ),
    *pairs("set-against-json", ("set", "json"), [("x,r", '["r", "x"]')], [("x", '"x"')], as_key=False),
    Case("set-against-text", values("set", "x,r", "x"), values("text", "x,r", "r"), changed=[2], hashed="server"),
    *pairs("map-against-json", ("map", "json"), [("b=>1, aa=>NULL", '{"aa": null, "b": "1"}')], [("b=>1", '{"b": 1}'), ("a=>NULL", "{}")]),
    *pairs("map-against-text", ("map", "text"), [("b=>1, a=>2", '"b"=>"1", "a"=>"2"'), ("", "{}")], [("a=>NULL", '"a"=>"NULL"')], as_key=False),
]  # fmt: skip
