"""The expressions that the stand-in knows. Anything else is a syntax error.

An expression is a Node. Equal expressions of one statement are the same object.
"""

import re

TOKEN = re.compile(
    r"""\s*( [xX]?'(?:[^'\\]+|\\.|'')*' | "(?:[^"]+|"")+" | [A-Za-z_][A-Za-z0-9_$]*
           | [0-9]+(?:\.[0-9]*)? | :: | \|\| | <> | <= | >= | \S )""",
    re.S | re.X,
)
ESCAPE = re.compile(r"''|\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.S)
CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0"}
NOT_BINDS, COMPARISON_BINDS, SIGN_BINDS = 3, 4, 8
BINDING = {
    "OR": 1, "AND": 2, **dict.fromkeys("= <> < <= > >= IS IN NOT BETWEEN".split(), COMPARISON_BINDS),
    "||": 5, "+": 6, "-": 6, "*": 7, "/": 7, "::": 9,
}  # fmt: skip
RESERVED = {*BINDING, *"SELECT FROM WHERE GROUP ORDER LIMIT TABLE THEN ELSE WHEN".split()}


class Refusal(Exception):
    def __init__(self, code, state, message):
        super().__init__(message)
        self.code, self.state = code, state


def compilation_error(message, code=1003, state="42000"):
    return Refusal(code, state, f"SQL compilation error:\n{message}")


class Node:
    def __init__(self, kind, parts):
        self.kind, self.parts = kind, parts


def unescape(match):
    escape = match[1]
    if escape is None:
        return "'"
    return chr(int(escape[1:], 16)) if len(escape) > 1 else CONTROLS.get(escape, escape)


def text_of(token):
    return ESCAPE.sub(unescape, token[1:-1])


class Parser:
    def __init__(self, sql, fold_quoted):
        tokens = [t if t[-1] in "'\"" else t.upper() for t in TOKEN.findall(sql)]
        self.tokens = ["<EOF>", *reversed(tokens)]
        self.fold_quoted = fold_quoted
        self.nodes = {}

    def node(self, kind, *parts):
        if (kind, parts) not in self.nodes:
            self.nodes[kind, parts] = Node(kind, parts)
        return self.nodes[kind, parts]

    def unexpected(self):
        return compilation_error(f"syntax error: unexpected '{self.tokens[-1]}'.")

    def accept(self, *words):
        found = tuple(self.tokens[: -len(words) - 1 : -1]) == words
        if found:
            del self.tokens[-len(words) :]
        return found

    def expect(self, *words):
        if not self.accept(*words):
            raise self.unexpected()

    def next(self, pattern):
        if not re.fullmatch(pattern, self.tokens[-1], re.S) or self.tokens[-1] in RESERVED:
            raise self.unexpected()
        return self.tokens.pop()

    def several(self, read, separator=","):
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items

    def bracketed(self, read):
        self.expect("(")
        items = self.several(read)
        self.expect(")")
        return items

    def name(self):
        token = self.next(r'".+"|[A-Z_][\w$]*')
        name = token[1:-1].replace('""', '"') if token[0] == '"' else token
        return name.upper() if self.fold_quoted else name

    def text(self):
        return text_of(self.next("'.*'"))

    def type(self):
        """Its name and its parameters."""
        name = self.name()
        sized = self.tokens[-1] == "("
        return (name, *(self.bracketed(lambda: int(self.next(r"\d+"))) if sized else ()))

    def expression(self, above=0):
        left = self.operand()
        while BINDING.get(self.tokens[-1], 0) > above:
            left = self.operation(left, self.tokens.pop())
        return left

    def operation(self, left, operator):
        def right():
            return self.expression(BINDING[operator])

        if operator == "::":
            return self.node("cast", left, self.type())
        if operator == "IN":
            return self.node("in", left, *self.bracketed(self.expression))
        if operator == "NOT":
            self.expect("IN")
            return self.node("call", "NOT", self.operation(left, "IN"))
        if operator == "IS":
            negated = self.accept("NOT")
            self.expect("NULL")
            test = self.node("call", "IS NULL", left)
            return self.node("call", "NOT", test) if negated else test
        if operator == "BETWEEN":
            low = self.node("call", ">=", left, right())
            self.expect("AND")
            return self.node("call", "AND", low, self.node("call", "<=", left, right()))
        operands = self.several(right, operator) if operator in ("AND", "OR") else [right()]
        return self.node("call", operator, left, *operands)

    def operand(self):
        token = self.tokens[-1]
        if token[-1] == "'" and len(token) > 1:
            self.tokens.pop()
            if token[0] == "'":
                return self.node("text", text_of(token))
            return self.node("binary", bytes.fromhex(token[2:-1]))
        if token[0].isdigit():
            return self.node("number", self.tokens.pop())
        if token in ("NULL", "TRUE", "FALSE"):
            return self.node("word", self.tokens.pop())
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("-"):
            return self.node("call", "NEGATE", self.expression(SIGN_BINDS))
        if self.accept("NOT"):
            return self.node("call", "NOT", self.expression(NOT_BINDS))
        if self.accept("CASE"):
            return self.case()
        name = self.name()
        return self.call(name) if self.tokens[-1] == "(" else self.node("column", name)

    def case(self):
        parts = []
        while self.accept("WHEN"):
            parts.append(self.expression())
            self.expect("THEN")
            parts.append(self.expression())
        parts.append(self.expression() if self.accept("ELSE") else self.node("word", "NULL"))
        self.expect("END")
        return self.node("case", *parts)

    def call(self, name):
        self.expect("(")
        if name == "COUNT" and self.accept("*", ")"):
            return self.node("aggregate", name, self.node("number", "1"))
        if name == "COUNT" and self.accept("DISTINCT"):
            name = "DISTINCT"
        if name == "DATE_PART" and self.accept("EPOCH_SECOND", ","):
            name = "EPOCH_SECOND"
        if name == "DATEADD" and self.accept("MICROSECOND", ","):
            name = "ADD_MICROSECONDS"
        arguments = self.several(self.expression)
        self.expect(")")
        if name == "IFF" and len(arguments) == 3:
            return self.node("case", *arguments)
        is_aggregate = name in ("COUNT", "DISTINCT", "SUM", "MIN", "MAX") and len(arguments) == 1
        return self.node("aggregate" if is_aggregate else "call", name, *arguments)
