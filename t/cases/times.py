"""Dates, times, windows and lag. See t/lib/cases.py."""

WINDOW = "--timestamp ts --from 2026-03-01T10:00:00Z --to 2026-03-01T11:00:00Z"


def stamped(*rows, key="id"):
    """Rows of id, v and ts, where a bare time is on the window's day."""
    full = [(i, v, f"2026-03-01 {ts}" if ts and "-" not in ts else ts) for i, v, ts in rows]
    return Table("id int; v text; ts timestamp", full, key=key)


EDGES = ["09:59:59.999999", "10:00:00", "10:59:59.999999", "11:00:00"]
INSIDE = (1, "a", "10:10:00")
TEN = 1772359200  # the window's start, in seconds since 1970
SPELLED_INSIDE = ["2026-03-01 10:00:00", "2026-03-01T10:59:59.9Z", "2026-03-02T00:30:00+14:00", "2026-02-28T22:30:00-12:00"]
SPELLED_OUTSIDE = ["2026-03-01T09:59:59", "2026-03-01 11:00:00", "2026-03-01 10:30:00+01:00", "2025-03-01 10:30:00"]


def has_real_dates(*kinds):
    return "sqlite" not in kinds


CASES = [
    Case(
        "date-loaded-as-timestamp",
        values("date", "2026-02-28", "1000-01-01", "2026-03-01"),
        values("timestamp", "2026-02-28 00:00:00", "1000-01-01 00:00:00", "2026-03-01 00:00:01"),
        changed=[3],
    ),
    Case(
        "zoned-against-zoneless",
        values("zoned", "2026-03-29 01:30:00", "2026-07-01 12:00:00.5", "2026-07-01 12:00:00"),
        values("timestamp", "2026-03-29 01:30:00", "2026-07-01 12:00:00.500", "2026-07-01 12:00:00.000001"),
        changed=[3],
    ),
    Case(
        "timestamps-that-a-native-hash-folds",
        values("timestamp", "2000-01-01 00:00:00.000001", "2000-01-01 00:00:00"),
        values("timestamp", "2000-01-01 01:11:34.967296", None),
        changed=[1, 2],
    ),
    Case("zoned-and-equal", values("zoned", "2026-03-29 01:30:00", None), values("timestamp", "2026-03-29 01:30:00", None)),
    Case(
        "times-of-day",
        values("time", "00:00:00", "23:59:59.999999", "10:00:10.1"),
        values("time", "00:00:00", "23:59:59.999999", "10:00:10.01"),
        changed=[3],
    ),
    Case(
        "milliseconds",
        Table("id int; v timestamp; w time", [(1, "1969-12-31 23:59:59.120999", "10:00:00.000999"), (2, "2026-01-01 00:00:00.001", None)]),
        Table("id int; v timestamp; w time", [(1, "1969-12-31 23:59:59.12", "10:00:00"), (2, "2026-01-01 00:00:00", None)]),
        "--tolerate milliseconds", changed=[2],
    ),
    Case(
        "timestamp-key",
        Table("k timestamp; v int", [("2026-03-01 10:00:00.25", 1), ("9999-12-31 23:59:59", 1)], key="k"),
        Table("k timestamp; v int", [("2026-03-01 10:00:00.25", 2)], key="k"),
        changed=["2026-03-01T10:00:00.25Z"], missing=["9999-12-31T23:59:59Z"],
    ),
    Case(
        "infinities",
        values("timestamp", "infinity", "-infinity", "infinity", "infinity"),
        values("timestamp", "infinity", "-infinity", "-infinity", None),
        changed=[3, 4],
    ),
    Case(
        "zero-dates",
        values("timestamp", "0000-00-00 00:00:00", None, "2026-05-01 08:00:00"),
        values("timestamp", None, None, "2026-05-01 08:00:00"),
        changed=[1],
    ),
    Case(
        "zero-date-as-null",
        values("timestamp", "0000-00-00 00:00:00", "2026-00-10 00:00:00", "2026-05-01 08:00:00"),
        values("timestamp", None, None, None),
        "--tolerate zero-date-as-null", changed=[3],
    ),
    Case(
        "zero-date-key",
        Table("k date", [("0000-00-00",), ("2026-02-30",), ("2026-03-02",)], key="k"),
        Table("k date", [("2026-03-02",)], key="k"),
        missing=["0000-00-00", "2026-02-30"],
    ),
    Case(
        "window-edges",
        Table("id int; ts zoned", [(i, f"2026-03-01 {ts}") for i, ts in enumerate(EDGES, 1)]),
        Table("id int; ts timestamp", [(3, f"2026-03-01 {EDGES[2]}")]),
        WINDOW, missing=[2],
    ),
    Case(
        "window-over-dates",
        Table("id int; ts date", [(1, "2026-03-01"), (2, "2026-03-02"), (3, "2026-03-03")]),
        Table("id int; ts date", []),
        "--timestamp ts --from 2026-03-01T10:00:00Z --to 2026-03-03", missing=[2],
    ),
    Case(
        "update-in-flight",
        stamped(INSIDE, (2, "new", "11:30:00"), (3, "new", "11:00:00")),
        stamped(INSIDE, (2, "old", "10:20:00"), (3, "old", "10:20:00")),
        WINDOW, reason="excused as lag: 2 in flight",
    ),
    Case(
        "in-flight-when-strict",
        stamped(INSIDE, (2, "new", "11:30:00")),
        stamped(INSIDE, (2, "old", "10:20:00")),
        WINDOW + " --strict", changed=[2],
    ),
    Case(
        "in-flight-with-counts-alone",
        stamped(INSIDE, (2, "new", "11:30:00")),
        stamped(INSIDE, (2, "old", "10:20:00")),
        WINDOW + " --checks row_count,distinct_key_count,max_key", reason="excused as lag: 1 in flight",
    ),
    Case(
        "lag-that-hides-a-loss",
        stamped((1, "lost", "10:10:00"), (2, "new", "11:30:00"), (3, "new", "11:30:00")),
        stamped((2, "old", "10:20:00"), (3, "old", "10:20:00")),
        WINDOW + " --checks row_count", missing=[1],
    ),
    Case(
        "update-lost",
        stamped(INSIDE, (2, "new", "10:30:00")),
        stamped(INSIDE, (2, "old", "2026-02-01 08:00:00")),
        WINDOW, changed=[2], columns=["v", "ts"],
    ),
    Case(
        "update-lost-with-counts-alone",
        stamped(INSIDE, (2, "new", "10:30:00")),
        stamped(INSIDE, (2, "old", "2026-02-01 08:00:00")),
        WINDOW + " --checks row_count", changed=[2], columns=["ts"],
    ),
    Case(
        "future-is-not-lag",
        stamped(INSIDE, (2, "new", "2999-01-01 00:00:00")),
        stamped(INSIDE, (2, "old", "10:20:00")),
        WINDOW, changed=[2],
    ),
    Case(
        "repeated-key-is-not-lag",
        stamped(INSIDE, (2, "new", "11:30:00")),
        stamped(INSIDE, (2, "old", "10:20:00"), (2, "older", "2026-02-01 08:00:00"), key=""),
        WINDOW, duplicate=[2],
    ),
    Case(
        "whole-table-owns-null-and-future",
        stamped(INSIDE, (2, "a", None), (3, "a", "2999-01-01 00:00:00")),
        stamped(INSIDE),
        "--timestamp ts --grace 1h", missing=[2, 3],
    ),
    Case("timestamp-that-is-text", stamped(INSIDE), stamped(INSIDE), "--timestamp v", exit=2, reason="not a date"),
    *pairs(
        "timestamp-against-text", ("timestamp", "text"),
        equal=[("2026-03-01 10:00:00.5", "2026-03-01T10:00:00.500Z"), ("2026-03-01 10:00:00", "2026-03-01T15:45+05:45"), ("2026-03-01 00:00:00", "2026-03-01")],
        differ=[("2026-03-01 10:00:00", "2026-03-01T10:00:00+01:00"), ("2026-03-02 00:00:00", "2026-02-30"), ("2026-03-01 00:00:00", "03/01/2026"), (None, "")],
        hashed="client", only=has_real_dates,
    ),
    *pairs(
        "nanoseconds", ("nanos", "text"),
        equal=[("1969-12-31 23:59:59.999999999", "1970-01-01T00:59:59.9999999990+01:00"), ("2026-03-01 10:00:00", "2026-03-01 10:00")],
        differ=[("2026-03-01 10:00:00.000000001", "2026-03-01 10:00:00.000000002"), ("2026-03-01 10:00:00", "2026-03-01 10:00:00.0000000001")],
    ),
    *(
        Case(
            f"nanoseconds-cut-from-{kind}", values(kind, "1969-12-31 23:59:59.999999001", "2026-03-01 10:00:00.000001"),
            values("timestamp", "1969-12-31 23:59:59.999999", "2026-03-01 10:00:00.000001"), options, only=has_real_dates, **answer,
        )
        for kind in ("nanos", "text")
        for options, answer in (("", {"changed": [1], "reason": "--tolerate microseconds would"}), ("--tolerate microseconds", {"says": "to the microsecond: v"}))
    ),
    *pairs("nanoseconds-on-both-sides", ("nanos", "nanos"), [("2026-03-01 10:00:00.123456789",) * 2], [("2026-03-01 10:00:00.123456789", "2026-03-01 10:00:00.123456788")], hashed="server", both_ways=False),
    *pairs("time-with-nanoseconds", ("time", "text"), [("10:00:00.5", "10:00:00.500000000")], [("10:00:00.5", "10:00:00.500000001")]),
    *pairs("interval-with-nanoseconds", ("interval", "text"), [("1 second", "PT1.000000000S")], [("1 second", "PT1.000000001S")]),
    Case("milliseconds-are-named", values("timestamp", "2026-03-01 10:00:00.0015"), values("timestamp", "2026-03-01 10:00:00.001"), changed=[1], reason="--tolerate milliseconds would", only=has_real_dates),
    *pairs(
        "far-dates-against-text", ("date", "text"),
        equal=[("infinity", "Infinity"), ("-infinity", "-INFINITY"), ("0044-03-15 BC", "-0043-03-15"), ("10000-01-01", "+10000-01-01")],
        differ=[("infinity", "-Infinity"), ("0044-03-15 BC", "-0044-03-15"), ("infinity", "9999-12-31")],
        only=has_real_dates,
    ),
    *pairs("date-against-text", ("date", "text"), [("2026-03-01", "2026-03-01T00:00:00Z")], [("2026-03-01", "2026-03-01 00:00:01")], only=has_real_dates),
    *pairs("zero-date-against-text", ("date", "text"), [("0000-00-00", "0000-00-00")], [("0000-00-00", None)], as_key=False),
    *pairs("time-against-text", ("time", "text"), [("09:05:00", "09:05"), ("09:05:00.25", "09:05:00.250")], [("09:05:00", "21:05")]),
    *pairs(
        "intervals", ("interval", "interval"),
        equal=[("14 months", "1 year 2 months"), ("90 minutes", "01:30:00")], differ=[("1 day", "24 hours"), ("1 month", "30 days")],
        both_ways=False,
    ),
    *pairs(
        "interval-against-text", ("interval", "text"),
        equal=[("1 year 2 days", "P1Y2D"), ("-3 days 4 hours", "-3 days +04:00:00")], differ=[("1 month", "PT1M"), ("1 day", "1")],
    ),
    Case(
        "window-with-no-end",
        stamped(INSIDE, (2, "a", "2999-01-01 00:00:00"), (3, "a", "09:00:00"), (4, "a", None)), stamped(INSIDE),
        "--timestamp ts --from 2026-03-01T10:00:00Z", missing=[2],
    ),
    Case(
        "window-over-text",
        Table("id int; ts varchar", list(enumerate(SPELLED_INSIDE + SPELLED_OUTSIDE, 1)), index="ts"),
        Table("id int; ts timestamp", [(1, "2026-03-01 10:00:00")]),
        WINDOW, missing=[2, 3, 4],
    ),
    Case(
        "whole-table-over-text",
        Table("id int; ts varchar", [(1, "2026-03-01"), (2, "2026-03-02"), (3, ""), (4, "junk"), (5, "2999-01-01")]),
        Table("id int; ts varchar", [(1, "2026-03-01T00:00Z")]),
        "--timestamp ts", missing=[2, 3, 4, 5],
    ),
    Case(
        "window-over-seconds",
        Table("id int; ts bigint", [(i, TEN + s) for i, s in enumerate((-1, 0, 1, 3599, 3600), 1)]),
        Table("id int; ts bigint", [(3, TEN + 1)]),
        WINDOW + " --timestamp-unit s", missing=[2, 4], hashed="server",
    ),
    Case(
        "milliseconds-loaded-as-timestamps",
        Table("id int; ts bigint", [(1, TEN * 1000 + 1), (2, TEN * 1000 + 2), (3, TEN * 1000 - 1), (4, (TEN + 3600) * 1000)]),
        Table("id int; ts timestamp", [(1, "2026-03-01 10:00:00.001"), (2, "2026-03-01 10:00:00.003"), (4, "2026-03-01 10:30:00")]),
        WINDOW + " --timestamp-unit ms", changed=[2],
    ),
    Case("number-without-a-unit", values("int", 1), values("int", 1), "--timestamp v", exit=2, reason="--timestamp-unit"),
]  # fmt: skip
