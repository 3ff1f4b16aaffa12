"""Snowflake's types, and the casts between them.

A NUMBER is an int, in units of its scale. Dates and times are ints too, in nanoseconds: since
midnight for a TIME, else since 1970. Where the documentation leaves a choice, the one that is
worse for ddtools is taken.
"""

import datetime
import decimal
import itertools
import math
import re
import unicodedata
from collections import namedtuple

from syntax import Refusal, compilation_error

Type = namedtuple("Type", "name scale collation", defaults=(0, ""))
NULL, INTEGER, FLOAT, TEXT = Type("NULL"), Type("FIXED"), Type("REAL"), Type("TEXT")
BINARY, BOOLEAN = Type("BINARY"), Type("BOOLEAN")
NTZ, LTZ, TZ = "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ"
STAMPS = (NTZ, LTZ, TZ)
DOCUMENTS = ("VARIANT", "OBJECT", "ARRAY")  # each is held as the text that TO_JSON gives
SECOND = 10**9
DAY = 86400 * SECOND
EPOCH = datetime.datetime(1970, 1, 1)
# Nothing here needs daylight saving time.
ZONES = {"UTC": 0, "America/Los_Angeles": -8 * 3600 * SECOND}
EXACT = decimal.Context(prec=400, rounding=decimal.ROUND_HALF_UP)
NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)? ?(\d\d:\d\d:\d\d)?(?:\.(\d{1,9}))? ?(?:([-+]\d\d):(\d\d))?")


class Zoned(int):
    """A TIMESTAMP_TZ: an instant that remembers its offset."""

    def __new__(cls, instant, offset):
        zoned = super().__new__(cls, instant)
        zoned.offset = offset
        return zoned


class Vector:
    """A value for each row; or, if constant, one value for all."""

    def __init__(self, type_, values, constant=False):
        self.type, self.values, self.constant = type_, values, constant

    def spread(self, count):
        return self.values * count if self.constant else self.values


def constant(type_, value):
    return Vector(type_, [value], True)


def apply(type_, function, *vectors, nulls=False):
    """Row by row. Unless the function takes `nulls`, any NULL gives NULL."""
    is_constant = all(vector.constant for vector in vectors)
    columns = [
        itertools.repeat(v.values[0]) if v.constant and not is_constant else v.values
        for v in vectors
    ]
    if nulls or not any(None in vector.values for vector in vectors):
        return Vector(type_, list(map(function, *columns)), is_constant)
    values = [None if None in row else function(*row) for row in zip(*columns)]
    return Vector(type_, values, is_constant)


def declared(name, *sizes):
    if name == "NUMBER" and sizes[:1] <= (38,):
        return Type("FIXED", sizes[1] if len(sizes) > 1 else 0)
    if name in ("TIME", *STAMPS):
        return Type(name, sizes[0] if sizes else 9)
    if name in ("FLOAT", "VARCHAR", "BINARY", "BOOLEAN", "DATE", "UUID", "VARIANT", "OBJECT", "ARRAY", "GEOGRAPHY"):
        return {"FLOAT": FLOAT, "VARCHAR": TEXT}.get(name, Type(name))
    raise compilation_error(f"Unsupported data type '{name}'.", 2040, "42601")


def in_range(number):
    if not -(10**38) < number < 10**38:
        raise Refusal(100046, "22003", f"Number out of representable range: value {number}")
    return number


def rounded_quotient(dividend, divisor):
    """Halves go away from zero."""
    if not divisor:
        raise Refusal(100051, "22012", "Division by zero")
    size = (2 * abs(dividend) + abs(divisor)) // (2 * abs(divisor))
    return in_range(size if (dividend < 0) == (divisor < 0) else -size)


def read_number(text, scale):
    if not NUMERAL.fullmatch(text):
        raise Refusal(100038, "22018", f"Numeric value '{text}' is not recognized")
    return in_range(int(EXACT.to_integral_value(EXACT.scaleb(decimal.Decimal(text), scale))))


def read_float(text):
    if text.lower() not in ("nan", "inf", "-inf") and not NUMERAL.fullmatch(text):
        raise Refusal(100038, "22018", f"Numeric value '{text}' is not recognized")
    return float(text)


def read_moment(text, type_, zone):
    try:
        day, time, fraction, hours, minutes = MOMENT.fullmatch(text).groups()
        if (day is None) != (type_.name == "TIME"):
            raise ValueError(text)
        clock = datetime.datetime.fromisoformat(f"{day or '1970-01-01'} {time or '00:00:00'}")
    except (AttributeError, ValueError):
        raise Refusal(100035, "22007", f"Timestamp '{text}' is not recognized") from None
    wall = (clock - EPOCH) // datetime.timedelta(seconds=1) * SECOND
    wall += int((fraction or "")[: type_.scale].ljust(9, "0"))
    if hours:
        zone = (int(hours) * 60 + int(hours[0] + minutes)) * 60 * SECOND
    return from_wall_clock(wall, type_, zone)


def from_wall_clock(wall, type_, zone):
    if type_.name in (LTZ, TZ):
        return Zoned(wall - zone, zone)
    return wall - wall % DAY if type_.name == "DATE" else wall


def wall_clock(value, type_, zone):
    return value + (value.offset if type_.name == TZ else zone if type_.name == LTZ else 0)


def number_text(number, scale):
    digits = str(abs(number)).rjust(scale + 1, "0")
    return "-" * (number < 0) + (f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits)


def converter(source, target, zone):
    """A function from one type's values to the other's, or None."""
    moments = ("DATE", *STAMPS)
    if source.name in moments and target.name in moments:
        return lambda v: from_wall_clock(wall_clock(v, source, zone), target, zone)
    if source.name == "TEXT" and target.name in ("TIME", *moments):
        return lambda v: read_moment(v, target, zone)
    return {
        ("TEXT", "FIXED"): lambda v: read_number(v, target.scale),
        **{(one, other): str for one in DOCUMENTS for other in DOCUMENTS if "VARIANT" in (one, other)},
        ("TEXT", "UUID"): str.lower,
        ("UUID", "TEXT"): str,
        ("TEXT", "REAL"): read_float,
        ("TEXT", "BOOLEAN"): lambda v: {"true": True, "1": True, "false": False, "0": False}[v],
        ("FIXED", "FIXED"): lambda v: rounded_quotient(v * 10**target.scale, 10**source.scale),
        ("FIXED", "REAL"): lambda v: float(v) / 10.0**source.scale,  # rounds twice
        ("REAL", "FIXED"): lambda v: read_number(f"{v:.15g}", target.scale),
    }.get((source.name, target.name))


def cast(vector, target, zone):
    same = vector.type.name == target.name and (target.name != "FIXED" or vector.type == target)
    if same or vector.type == NULL:
        return Vector(target, vector.values, vector.constant)
    convert = converter(vector.type, target, zone)
    if not convert:
        raise compilation_error(f"Can not convert {vector.type.name} to {target.name}", 1038, "22023")
    return apply(target, convert, vector)


def common_type(vectors):
    """Stricter than Snowflake: of texts, only constants become something else."""
    types = {v.type for v in vectors if v.type != NULL and not (v.constant and v.type == TEXT)}
    names = {each.name for each in types}
    collations = {each.collation for each in types} - {""}
    if len(collations) > 1:
        raise compilation_error(f"Incompatible collations: {sorted(collations)}", 2211, "42846")
    if len(names) <= 1:
        return max(types, default=TEXT if any(v.type == TEXT for v in vectors) else NULL)
    if names in ({"FIXED", "REAL"}, {"DATE", NTZ}):
        return FLOAT if "REAL" in names else Type(NTZ, 9)
    raise compilation_error(f"Can not compare {sorted(names)}", 1038, "22023")


def unify(vectors, zone):
    target = common_type(vectors)
    return [cast(vector, target, zone) for vector in vectors]


def sort_keys(vector):
    """Values that Python compares as Snowflake does the originals."""
    if vector.type == FLOAT:
        return apply(NULL, lambda v: (1, 0) if math.isnan(v) else (0, v), vector)
    if vector.type.collation in ("", "utf8"):
        return vector
    return apply(NULL, lambda v: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", v)).lower(), vector)
