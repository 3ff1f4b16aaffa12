"""Exact numbers, floats and booleans. See t/lib/cases.py."""

import random
from decimal import Decimal

DOUBLES = ["0.15", "2.675", "1e300", "2.5e-300", "1e15", "1e23", "5e-324", "-1.7976931348623157e308"]
MIDPOINTS = ["9007199254740993", "9007199254740993.000000000000000001", "0.000000000000000001"]
JUST_PAST_A_TIE = "1.000000059604644775390625000001"  # as a double, halfway between two floats
# Numbers of 1 to 19 digits. Python says which of them a double gives back.
dice = random.Random(24)
RANDOM = [f"{Decimal(dice.randrange(10 ** (n % 19 + 1))).scaleb(-dice.randrange(8)):f}" for n in range(150)]
LOST = [i for i, text in enumerate(RANDOM, 1) if Decimal(text) not in (Decimal(float(text)), Decimal(repr(float(text))))]


def has_booleans(*kinds):
    return not {"mysql", "mariadb"} & set(kinds)  # theirs is a number


CASES = [
    Case(
        "big-exact-numbers",
        Table("id bigint; d decimal(20,2)", [(1, "10000000000000000.01"), (9007199254740993, 1)]),
        Table("id bigint; d decimal(20,2)", [(1, "10000000000000000.02"), (9007199254740992, 1)]),
        changed=[1], missing=[9007199254740993], extra=[9007199254740992], columns=["d"],
    ),
    Case(
        "unsigned-key",
        Table("id unsigned", [(1,), (18446744073709551615,), (9223372036854775808,)]),
        Table("id decimal(20,0)", [(1,), (18446744073709551614,), (9223372036854775808,)]),
        missing=[18446744073709551615], extra=[18446744073709551614],
    ),
    Case(
        "narrower-scale",
        values("decimal(20,6)", "-0.25", "1.500", "0.004", "7.126", "100", "0"),
        values("decimal(18,2)", "-0.25", "1.5", "0", "7.13", "100", "0"),
        changed=[3, 4],
    ),
    Case(
        "undeclared-scale",
        values("numeric", "-0.25", "1.500", "0.004", "7.126", "100.00"),
        values("decimal(18,2)", "-0.25", "1.5", "0", "7.13", "100"),
        changed=[3, 4],
    ),
    Case(
        "integer-against-decimal",
        values("int", 10, 0, -200, 5),
        values("decimal(9,3)", 10, 0, -200, "5.001"),
        changed=[4],
    ),
    Case(
        "only-fraction-digits",
        values("decimal(2,2)", "0.23", "-0.05", "0"),
        values("decimal(9,2)", "0.23", "-0.05", "0"),
    ),
    Case(
        "native-hash-blind-spots",
        Table("id int; n decimal(9,2); b bigint", [(1, 5, 0), (2, 0, 1), (3, "1.50", 0), (4, 0, 0), (5, 0, -1)]),
        Table("id int; n decimal(9,1); b bigint", [(1, -5, 0), (2, 0, 4294967296), (3, "1.5", 0), (4, 0, None), (5, 0, 0)]),
        changed=[1, 2, 4, 5], columns=["n", "b"],
    ),
    Case(
        "same-edit-on-many-rows",
        values("int", 10, 10, 10, 10),
        values("int", 25, 25, 25, 25),
        changed=[1, 2, 3, 4],
    ),
    Case("values-that-swap-rows", values("int", 1, 2), values("int", 2, 1), changed=[1, 2]),
    Case(
        "doubles",
        values("double", "0.3", "0", *DOUBLES),
        values("double", "0.30000000000000004", "-0", *DOUBLES),
        changed=[1],
    ),
    Case(
        "special-doubles",
        values("double", "NaN", "Infinity", "-Infinity", "NaN", "Infinity", "NaN"),
        values("double", "NaN", "Infinity", "-Infinity", None, "-Infinity", "Infinity"),
        changed=[4, 5, 6],
    ),
    Case(
        "float-key",
        Table("k double", [("0.1",), ("-1e-320",), ("2.5",)], key=""),
        Table("k double", [("0.1",), ("1e21",), ("2.5",)], key=""),
        missing=["-9.99988867182683e-321"], extra=["1e+21"],
    ),
    Case(
        "four-byte-floats",
        values("real", "0.1", "16777216", "1.5"),
        values("real", "0.1", "16777216", "1.5000001"),
        changed=[3],
    ),
    Case(
        "decimal-loaded-as-double",
        values("decimal(12,2)", "0.10", "19.99", "-1234567.89", "5"),
        values("double", "0.1", "19.99", "-1234567.89", "5.01"),
        changed=[4],
    ),
    Case(
        "decimal-at-a-midpoint",
        values("decimal(38,18)", *MIDPOINTS),
        values("double", *(repr(float(each)) for each in MIDPOINTS)),
        "--tolerate float-rounding", says="nearest float: v",
    ),
    *(
        Case(
            f"random-{kind[:4]}-loaded-as-double", values(kind, *RANDOM), values("double", *(repr(float(each)) for each in RANDOM)),
            changed=LOST, reason="--tolerate float-rounding would excuse these",
        )
        for kind in ("decimal(30,8)", "text")
    ),
    Case(
        "short-numbers-in-a-wide-column-stay-on-the-servers",
        values("decimal(38,18)", "19.99", "-1234567890123.45", 10**19), values("double", "19.99", "-1234567890123.45", "1e19"),
        hashed="server",
    ),
    Case(
        "double-loaded-as-decimal",
        values("double", "0.1", "0.125"),
        values("decimal(9,2)", "0.1", "0.13"),
        changed=[2],
    ),
    Case(
        "float-digits",
        values("double", "0.3", "999.9999999", "2.675", "1e-300", "1.234", "5"),
        values("double", "0.30000000000000004", "1000.0000001", "2.6750000000000003", "1.00001e-300", "1.244", "-5"),
        "--float-digits 3", changed=[5, 6],
    ),
    Case(
        "booleans",
        values("boolean", 0, 1, None, 1, 0),
        values("boolean", 0, 1, None, 0, None),
        changed=[4, 5],
    ),
    Case("one-bit", values("bit", 0, 1, 1), values("boolean", 0, 1, 0), changed=[3]),
    Case(
        "codes-against-boolean", values("tiny", 2, 0, 1, -1), values("boolean", 1, 0, 1, 1),
        changed=[1, 4], reason="--tolerate truthy would", only=lambda source, target: has_booleans(target),
    ),
    Case(
        "truthy", values("tiny", 2, 0, 2), values("boolean", 1, 0, 0), "--tolerate truthy",
        changed=[3], says="counts as true: v", only=lambda source, target: has_booleans(target),
    ),
    Case(
        "flag-against-integer",
        values("tiny", 2, 1),
        values("int", 1, 1),
        changed=[1],
    ),
    *pairs(
        "four-bytes-against-eight", ("real", "double"),
        equal=[("0.1", "0.1"), ("0.1", "0.10000000149011612"), ("123456792", "123456790"), ("-1e-30", "-1e-30")],
        differ=[("0.1", "0.1000000001"), ("16777216", "16777217"), ("0", "1e-300"), ("3e38", "3e39")],
        wide=True, hashed="server",
    ),
    *pairs(
        "exact-against-four-bytes", ("decimal(38,30)", "real"),
        equal=[("0.1", "0.1"), ("16777216", "16777216"), ("1234567.875", "1234567.875"), ("1234567.9", "1234567.875")],
        differ=[("7.001", "7.002"), ("16777217", "16777216"), ("1234567.89", "1234567.875"), (JUST_PAST_A_TIE, "1"), ("0", "1e-30")],
        wide=True, hashed="server",
    ),
    *pairs(
        "rounded-to-four-bytes", ("decimal(38,30)", "real"),
        equal=[("16777217", "16777216"), (JUST_PAST_A_TIE, "1.00000011920928955")], differ=[(JUST_PAST_A_TIE, "1")],
        options="--tolerate float-rounding", wide=True, hashed="server",
    ),
    *pairs(
        "integer-against-double", ("bigint", "double"),
        equal=[(2**60, str(2**60)), (-7, "-7")],
        differ=[(2**53 + 1, str(2**53)), (1, "1.0000000000000002"), (4607182418800017408, "1")],
        wide=True, hashed="server",
    ),
    *pairs(
        "double-written-out", ("double", "decimal(38,20)"),
        equal=[("0.1", "0.10000000000000000555"), ("0.1", "0.10000000000000001"), ("0.30000000000000004", "0.30000000000000004")],
        differ=[("0.1", "0.10000000000000000556"), ("0.1", "0.100000000000000002")],
        wide=True, both_ways=False,
    ),
    *pairs(
        "four-bytes-written-out", ("real", "decimal(12,2)"),
        equal=[("1234567.875", "1234567.88"), ("1048576.125", "1048576.13"), ("1048576.125", "1048576.12")],
        differ=[("1234567.875", "1234567.86"), ("1000000000", "1000000031"), ("0.125", "0.13")],
        wide=True, both_ways=False,
    ),
    *pairs("digits-that-the-double-dropped", ("decimal(38,20)", "double"), [("0.1", "0.1")], [("0.10000000000000001", "0.1")], both_ways=False),
    *pairs(
        "beyond-a-double", ("numeric", "double"),
        equal=[("1e308", "1e308"), ("0", "0")], differ=[("1e400", "1.7976931348623157e308"), ("-1e-400", "0"), ("1.2345e-323", "1e-323")],
        wide=True, hashed="server",
    ),
    *pairs(
        "double-with-places", ("fixed", "double"),
        equal=[("1.14", "1.14"), ("1.14", "1.1400000000000001"), ("-19.99", "-19.99")],
        differ=[("1.14", "1.141"), ("1.14", "1.1400000000000003")],
        wide=True, hashed="server",
    ),
    *pairs("double-with-places-as-decimal", ("fixed", "decimal(9,3)"), [("1.14", "1.14")], [("1.14", "1.141")], wide=True, as_key=False),
    *pairs("float-with-places", ("fixedreal", "double"), [("1234567.89", "1234567.88")], [("1.14", "1.141")], wide=True, as_key=False),
    *pairs(
        "exact-against-text", ("decimal(30,2)", "text"),
        equal=[("1.5", "1.500"), ("-100", "-1e2"), ("0", "-0"), (2**64 + 1, str(2**64 + 1))],
        differ=[("1.5", "1.501"), (2**64 + 1, str(2**64)), ("1", "1 x"), ("0", ""), (None, "|~"), ("1000", "1,000")],
        hashed="client", both_ways=False,
    ),
    *(
        case
        for kind in ("decimal(30,2)", "double")
        for case in pairs(
            f"text-loaded-as-{kind[:6]}", ("text", kind),
            equal=[("19.90", "19.9"), ("-0.5", "-0.5"), ("100", "100"), ("0.000", "0")],
            differ=[("00501", "501"), ("+44", "44"), ("1e2", "100"), (".5", "0.5"), ("5.", "5"), ("-0", "0"), (" 7", "7")],
            both_ways=False,
        )
    ),
    Case(
        "keys-that-collapse", Table("k varchar; v int", [("7", 1), ("007", 1)], key="k"), Table("k int; v int", [(7, 1), (7, 1)], key=""),
        missing=["007"], duplicate=["7"],
    ),
    Case(
        "keys-that-collapse-unseen", Table("k varchar", [("1.5",), ("1.50",), ("2",)], key="k"), Table("k decimal(9,2)", [("1.5",), ("1.5",), (2,)], key=""),
        exit=1, reason="repeat in the target", only=lambda source, target: source != "snowflake",
    ),
    Case("keys-that-could-collapse", Table("k varchar", [("1.50",), ("2",)], key="k"), Table("k decimal(9,2)", [("1.5",), (2,)], key="")),
    *pairs(
        "float-against-text", ("double", "text"),
        equal=[("0.1", "0.10"), ("1e300", "1.0E+300")],
        differ=[("0.30000000000000004", "0.3"), ("5e-324", "1"), ("0", "1e-999"), ("16", "0x10")],
    ),
    *pairs("boolean-against-text", ("boolean", "text"), [(1, "true"), (0, "F"), (1, "1")], [(1, "false"), (0, ""), (1, "yes?")], as_key=False,
           only=has_booleans),
    *pairs("bits-against-bits", ("bits(8)", "bits(16)"), [("10000001", "0000000010000001")], [("10000001", "1000000100000000")]),
    *pairs("bits-against-integer", ("bits(64)", "decimal(20,0)"), [("1" * 64, 2**64 - 1)], [("1" * 64, -1), ("0" * 64, None)]),
    *pairs("bits-that-vary-against-integer", ("varbits", "int"), [("101", 5), ("0", 0)], [("01", 1), ("00", 0)], both_ways=False),
    *pairs("bits-that-vary-against-fixed", ("varbits", "bits(3)"), [("001", "001")], [("1", "001"), ("0001", "001")], both_ways=False),
    *pairs("bits-that-vary", ("varbits", "varbits"), [("01", "01")], [("01", "1")], both_ways=False),
]  # fmt: skip
