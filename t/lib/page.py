"""Prints what a reader of the HTML on standard input sees, one block a line, cells split by " | ".

It fails on any element or attribute that a report does not use, and on unbalanced tags. So a name
that became markup, a link, a script or an outside resource cannot go unnoticed.
"""
import sys
from html.parser import HTMLParser

BLOCKS = set("h1 h2 h3 p li dd tr pre div figcaption footer".split())
EMPTY = {"meta", "hr"}
HIDDEN = {"style", "title"}
KNOWN = BLOCKS | EMPTY | HIDDEN | set(
    "html head body header dl dt ul table thead tbody th td figure span b i strong code".split())
ATTRIBUTES = set("lang charset http-equiv content name class data-title aria-hidden style align".split())


class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open, self.cells = [], [""]

    def handle_starttag(self, tag, attrs):
        if tag not in KNOWN or any(name not in ATTRIBUTES for name, _ in attrs):
            sys.exit(f"unexpected markup: {self.get_starttag_text()}")
        if tag not in EMPTY:
            self.open.append(tag)

    def handle_startendtag(self, tag, attrs):
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag):
        if self.open.pop() != tag:
            sys.exit(f"unbalanced </{tag}>")
        if tag in ("td", "th", "dt"):
            self.cells.append("")
        if tag in BLOCKS:
            line = " | ".join(cell.strip("\n") for cell in self.cells).rstrip(" |")
            print(line.replace("\xa0", " "))
            self.cells = [""]

    def handle_data(self, data):
        if not HIDDEN.intersection(self.open):
            self.cells[-1] += data
        elif "style" in self.open and ("url(" in data or "@import" in data):
            sys.exit("the style sheet loads something")

    def handle_comment(self, data):
        sys.exit(f"unexpected comment: {data}")


reader = Reader()
reader.feed(sys.stdin.buffer.read().decode())
if reader.open:
    sys.exit(f"left open: {reader.open}")
