"""The functions and operators that the stand-in knows: each takes a session and vectors.

A session's role can name a quirk, a way in which Snowflake might differ from its documentation.
"""

import datetime
import functools
import hashlib
import json
import math
import operator
import re

from syntax import Refusal, compilation_error
from values import (
    BINARY, BOOLEAN, EPOCH, FLOAT, INTEGER, LTZ, NULL, SECOND, STAMPS, TEXT, TZ, ZONES, Type,
    Vector, Zoned, apply, cast, common_type, constant, in_range, number_text, read_number,
    rounded_quotient, sort_keys, unify, wall_clock,
)  # fmt: skip

FUNCTIONS = {}
NUMERIC = "FIXED|REAL"
MOMENTS = "|".join(("DATE", *STAMPS))


def function(name, signature):
    """`signature` is a pattern for the arguments' types, each followed by a space."""

    def register(body):
        FUNCTIONS.setdefault(name, []).append((re.compile(signature), body))
        return body

    return register


def call(session, name, arguments):
    if name not in FUNCTIONS:
        raise compilation_error(f"Unknown function {name}", 2140, "42601")
    types = "".join(argument.type.name + " " for argument in arguments)
    for signature, body in FUNCTIONS[name]:
        if signature.fullmatch(types):
            return body(session, *arguments)
    raise compilation_error(f"Invalid argument types for function '{name}': {types}", 1044, "42P13")


def plain(name, signature, result, body):
    """A function of values alone. With no `result`, its type is its first argument's."""
    function(name, signature)(lambda _, *vectors: apply(result or vectors[0].type, body, *vectors))


def fixed(vector):
    if not vector.constant:
        raise compilation_error("argument needs to be constant", 1015, "22023")
    return vector.values[0]


def floats(session, *vectors):
    return [cast(vector, FLOAT, session.zone) for vector in vectors]


def compare(test, session, *pair):
    return apply(BOOLEAN, test, *map(sort_keys, unify(pair, session.zone)))


def connect(decisive, _, *vectors):
    def outcome(*row):
        return decisive if decisive in row else None if None in row else not decisive

    return apply(BOOLEAN, outcome, *vectors, nulls=True)


def add(combine, session, *pair):
    left, right = unify(pair, session.zone)
    exact = left.type != FLOAT
    return apply(left.type, (lambda a, b: in_range(combine(a, b))) if exact else combine, left, right)


def extreme(choose, session, *vectors):
    vectors = unify(vectors, session.zone)
    return apply(vectors[0].type, lambda *row: choose(row, key=lambda v: (v != v, v)), *vectors)


for symbol, name in {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items():
    function(symbol, r"\w+ \w+ ")(functools.partial(compare, getattr(operator, name)))
function("AND", "(BOOLEAN )+")(functools.partial(connect, False))
function("OR", "(BOOLEAN )+")(functools.partial(connect, True))
function("+", f"(({NUMERIC}) ){{2}}")(functools.partial(add, operator.add))
function("-", f"(({NUMERIC}) ){{2}}")(functools.partial(add, operator.sub))
function("LEAST", f"(({NUMERIC}) )+")(functools.partial(extreme, min))
function("GREATEST", f"(({NUMERIC}) )+")(functools.partial(extreme, max))
function("IS NULL", r"\w+ ")(lambda _, v: apply(BOOLEAN, lambda x: x is None, v, nulls=True))
plain("NOT", "BOOLEAN ", BOOLEAN, operator.not_)
plain("NEGATE", f"({NUMERIC}) ", None, operator.neg)
plain("ABS", f"({NUMERIC}) ", None, abs)
plain("FLOOR", "REAL ", FLOAT, lambda v: v // 1 if math.isfinite(v) else v)
plain("ROUND", "REAL ", FLOAT, lambda v: math.copysign((abs(v) + 0.5) // 1, v) if math.isfinite(v) else v)
plain("LOWER", "TEXT ", None, str.lower)
plain("UPPER", "TEXT ", None, str.upper)
plain("LEFT", "TEXT FIXED ", None, lambda text, count: text[:count])
plain("REPLACE", "TEXT TEXT TEXT ", None, str.replace)
plain("TO_JSON", "VARIANT ", TEXT, str)
plain("LTRIM", "TEXT TEXT ", None, str.lstrip)
plain("RTRIM", "TEXT TEXT ", None, str.rstrip)
plain("LENGTH", "TEXT ", INTEGER, len)
plain("OCTET_LENGTH", "TEXT ", INTEGER, lambda text: len(text.encode()))
plain("HEX_DECODE_STRING", "TEXT ", TEXT, lambda text: bytes.fromhex(text).decode())
plain("SHA2", "TEXT FIXED ", TEXT, lambda text, bits: hashlib.new(f"sha{bits}", text.encode()).hexdigest())
plain("EPOCH_SECOND", f"({'|'.join(STAMPS)}) ", INTEGER, lambda instant: instant // SECOND)


@function("*", f"(({NUMERIC}) ){{2}}")
def multiply(session, left, right):
    if FLOAT in (left.type, right.type):
        return apply(FLOAT, operator.mul, *floats(session, left, right))
    return apply(Type("FIXED", left.type.scale + right.type.scale), lambda a, b: in_range(a * b), left, right)


@function("/", f"(({NUMERIC}) ){{2}}")
def divide(session, left, right):
    if FLOAT in (left.type, right.type):
        return apply(FLOAT, lambda a, b: a / b if b else rounded_quotient(1, 0), *floats(session, left, right))
    scale = max(left.type.scale, min(left.type.scale + 6, 12))
    shift = 10 ** (scale - left.type.scale + right.type.scale)
    return apply(Type("FIXED", scale), lambda a, b: rounded_quotient(a * shift, b), left, right)


@function("MOD", "FIXED FIXED ")
def remainder(session, *pair):
    left, right = unify(pair, session.zone)
    return apply(left.type, lambda a, b: a % abs(b) if a >= 0 else -(-a % abs(b)), left, right)


@function("LOG", f"(({NUMERIC}) ){{2}}")
def logarithm(session, *pair):
    def inexact(base, number):
        if number <= 0:
            raise Refusal(100044, "22000", f"Invalid floating point operation: log({base},{number})")
        return math.log(number) / math.log(base)

    return apply(FLOAT, inexact, *floats(session, *pair))


@function("POWER", f"(({NUMERIC}) ){{2}}")
def power(session, *pair):
    error = 1 + 2**-52 if session.role == "INEXACT_POWER" else 1
    return apply(FLOAT, lambda a, b: a**b * error, *floats(session, *pair))


@function("COALESCE", r"(\w+ ){2}")
def coalesce(session, *pair):
    first, second = unify(pair, session.zone)
    return apply(first.type, lambda a, b: b if a is None else a, first, second, nulls=True)


@function("NULLIF", r"(\w+ ){2}")
def null_if(session, value, unwanted):
    equal = compare(operator.eq, session, value, unwanted)
    return apply(value.type, lambda v, drop: None if drop else v, value, equal, nulls=True)


@function("CONCAT_WS", "TEXT (TEXT )+")
def join(_, *texts):
    """Any NULL makes it NULL."""
    return apply(common_type(texts), lambda separator, *parts: separator.join(parts), *texts)


function("||", "TEXT TEXT ")(lambda session, *pair: join(session, constant(TEXT, ""), *pair))


@function("COLLATE", "TEXT TEXT ")
def collate(_, text, collation):
    return Vector(Type("TEXT", 0, fixed(collation)), text.values, text.constant)


def uncollated(*texts):
    if any(text.type.collation for text in texts):
        raise compilation_error("Function does not support collation", 2401, "0A000")
    return texts


@function("REGEXP_LIKE", "TEXT TEXT ")
def regexp_like(_, *texts):
    return apply(BOOLEAN, lambda text, pattern: bool(re.fullmatch(pattern, text)), *uncollated(*texts))


@function("REGEXP_REPLACE", "TEXT TEXT TEXT ")
def regexp_replace(_, *texts):
    return apply(TEXT, lambda text, pattern, new: re.sub(pattern, new, text), *uncollated(*texts))


class Numeral(str):
    """A number in a document, with all its digits."""


def document_text(value):
    """The order of keys is unpredictable, so here it is backwards."""
    if isinstance(value, dict):
        members = (f"{document_text(key)}:{document_text(value[key])}" for key in sorted(value, reverse=True))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(document_text, value)) + "]"
    return str(value) if isinstance(value, Numeral) else json.dumps(value, ensure_ascii=False)


@function("PARSE_JSON", "(TEXT|NULL) ")
def parse_json(_, text):
    return apply(Type("VARIANT"), lambda v: document_text(json.loads(v, parse_float=Numeral, parse_int=Numeral)), text)


@function("ADD_MICROSECONDS", f"FIXED ({'|'.join(STAMPS)}) ")
def add_microseconds(_, count, moment):
    return apply(moment.type, lambda more, value: value + 1000 * more, count, moment)


@function("HEX_ENCODE", "(TEXT|BINARY) (FIXED )?")
def hex_encode(_, value, upper=constant(INTEGER, 1)):
    digits = apply(TEXT, lambda v: (v.encode() if isinstance(v, str) else v).hex(), value)
    return apply(TEXT, str.upper, digits) if fixed(upper) else digits


@function("TO_BINARY", "(TEXT|NULL) TEXT ")
def to_binary(_, text, form):
    return apply(BINARY, {"HEX": bytes.fromhex, "UTF-8": str.encode}[fixed(form)], text)


@function("TO_NUMBER", "TEXT TEXT ")
def from_hex(_, text, form):
    def read(digits):
        if fixed(form).strip("X") or len(digits) > len(fixed(form)):
            raise Refusal(100140, "22007", f"Can't parse '{digits}' as number")
        return int(digits, 16)

    return apply(INTEGER, read, text)


@function("TRY_TO_NUMBER", "TEXT FIXED FIXED ")
def try_to_number(session, text, _precision, scale):
    def read(digits):
        try:
            return None if session.role == "LOST_LITERALS" else read_number(digits, fixed(scale))
        except Refusal:
            return None

    return apply(Type("FIXED", fixed(scale)), read, text)


@function("TO_CHAR", "FIXED ")
def number_to_char(session, number):
    """A FLOAT has no such function here, since no number of digits is promised."""
    text = apply(TEXT, lambda v: number_text(v, number.type.scale), number)
    return apply(TEXT, lambda v: v.replace("-0.", "-."), text) if session.role == "BARE_POINT" else text


def calendar(session, type_, value):
    seconds, nanoseconds = divmod(wall_clock(value, type_, session.zone), SECOND)
    return EPOCH + datetime.timedelta(seconds=seconds), nanoseconds


@function("TO_CHAR", f"(TIME|{MOMENTS}) TEXT ")
def moment_to_char(session, moment, form):
    parts = re.fullmatch(r"(YYYY-MM-DD)? ?(?:HH24:MI:SS\.FF(\d))?", fixed(form))
    if not parts or bool(parts[1]) == (moment.type.name == "TIME"):
        raise compilation_error(f"Bad output format '{fixed(form)}'", 100136, "22007")
    start, end = 0 if parts[1] else 11, 20 + int(parts[2]) if parts[2] else 10

    def text(value):
        clock, nanoseconds = calendar(session, moment.type, value)
        nanoseconds += 500 * (session.role == "ROUNDED_FRACTIONS")
        return f"{clock}.{nanoseconds:09}"[start:end]

    return apply(TEXT, text, moment)


@function("YEAR", f"({MOMENTS}) ")
def year(session, moment):
    return apply(INTEGER, lambda value: calendar(session, moment.type, value)[0].year, moment)


@function("CONVERT_TIMEZONE", f"TEXT ({LTZ}|{TZ}) ")
def convert_timezone(session, zone, moment):
    if session.role == "KEPT_OFFSETS":
        return moment
    return apply(Type(TZ, moment.type.scale), lambda v: Zoned(v, ZONES[fixed(zone)]), moment)


@function("SYSTEM$WAIT", "FIXED ")
def wait(session, seconds):
    session.wait(fixed(seconds))
    return constant(TEXT, f"waited {fixed(seconds)} seconds")


def aggregate(name, vector, groups):
    """`groups` lists the row numbers of each group; `vector` is not constant."""
    if name == "SUM" and vector.type.name not in ("FIXED", NULL.name):
        raise compilation_error(f"SUM of {vector.type.name} would go through floats")
    values, keys = vector.values, sort_keys(vector).values
    of_rows = {
        "COUNT": len,
        "DISTINCT": lambda rows: len({keys[row] for row in rows}),
        "SUM": lambda rows: in_range(sum(values[row] for row in rows)) if rows else None,
        "MIN": lambda rows: values[min(rows, key=keys.__getitem__)] if rows else None,
        "MAX": lambda rows: values[max(rows, key=keys.__getitem__)] if rows else None,
    }[name]
    results = [of_rows([row for row in rows if values[row] is not None]) for rows in groups]
    return Vector(INTEGER if name in ("COUNT", "DISTINCT") else vector.type, results)
