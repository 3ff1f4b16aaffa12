"""server.py FOLDER: a stand-in for Snowflake, written from its documentation. See driver.c.

It listens on FOLDER/socket, and appends what it sees to FOLDER/events as NDJSON. A login needs
the password or token in FOLDER/secret, or the private key of FOLDER/public.pem.
"""

import configparser
import json
import os
import re
import select
import socket
import socketserver
import struct
import subprocess
import sys
from pathlib import Path

from session import Session
from syntax import Refusal

FOLDER = Path(sys.argv[1])
ATTRIBUTE = re.compile(r"(\w+)=(?:\{((?:[^}]|\}\})*)\}|([^;{][^;]*))(?:;|\Z)")
ANSWERS = {}
CHUNK_URL = "https://stage.invalid/chunk_1?signature=canary"
SECRETS = ("PWD", "TOKEN", "PRIV_KEY_FILE_PWD")
KEYWORDS = {
    *SECRETS, *"DRIVER DSN SERVER PORT ACCOUNT DATABASE SCHEMA WAREHOUSE ROLE APPLICATION".split(),
    *"LOGIN_TIMEOUT UID AUTHENTICATOR PRIV_KEY_FILE USE_PROXY_ENV".split(),
}  # fmt: skip


def log(**event):
    with open(FOLDER / "events", "ab", buffering=0) as events:
        events.write(json.dumps(event).encode() + b"\n")


def attributes(text):
    found, at = {}, 0
    while at < len(text):
        match = ATTRIBUTE.match(text, at)
        if not match or match[1] in found or match[1] not in KEYWORDS:
            raise Refusal(0, "01S00", f"Invalid connection string attribute at {at}")
        found[match[1]], at = match[3] or match[2].replace("}}", "}"), match.end()
    sources = configparser.ConfigParser()
    sources.read(FOLDER / "odbc.ini")
    source = sources[found["DSN"]] if "DSN" in found else {}
    return {**{key.upper(): value for key, value in source.items()}, **found}


def owns_key(login, client):
    path = login["PRIV_KEY_FILE"].replace("/proc/self/", f"/proc/{client}/")
    command = ["openssl", "pkey", "-pubout", "-in", path, "-passin", "stdin"]
    passphrase = login.get("PRIV_KEY_FILE_PWD", "") + "\n"
    done = subprocess.run(command, input=passphrase.encode(), capture_output=True, check=False)
    return done.stdout == (FOLDER / "public.pem").read_bytes()


def authenticate(login, client):
    secret = (FOLDER / "secret").read_text("utf-8")
    method = login.get("AUTHENTICATOR", "snowflake").lower()
    if method == "snowflake_jwt":
        if not owns_key(login, client):
            raise Refusal(390144, "08001", "JWT token is invalid.")
    elif method in ("oauth", "programmatic_access_token"):
        if login.get("TOKEN") != secret:  # the worst that a driver could say
            raise Refusal(390303, "08001", f"Invalid OAuth access token {login.get('TOKEN')}.")
    elif login.get("PWD") != secret:
        raise Refusal(390100, "28000", "Incorrect username or password was specified.")


def packed(*items):
    texts = (item if item is None else str(item).encode("utf-16-le") for item in items)
    return b"".join(b"\xff" * 4 if t is None else struct.pack("<i", len(t) // 2) + t for t in texts)


class Link(socketserver.BaseRequestHandler):
    session, trace = None, ""

    def read(self):
        head = self.request.recv(4, socket.MSG_WAITALL)
        if not head:
            raise ConnectionError
        size = 2 * struct.unpack("<i", head)[0]
        return self.request.recv(size, socket.MSG_WAITALL).decode("utf-16-le")

    def cancelled_within(self, seconds):
        return select.select([self.request], [], [], seconds)[0] and self.read() == "cancel"

    def login(self, text):
        login = attributes(text)
        log(event="login", **{key: "given" if key in SECRETS else login[key] for key in login})
        if login["DRIVER"] == "Snowflake ODBC":
            self.trace = "\nError trace:\n  0: statement.rs"
        client = struct.unpack("3i", self.request.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        authenticate(login, client)
        self.session = Session(login, log, self.cancelled_within)
        return packed("D")

    def result(self, sql):
        """Every link begins with the same long query of constants, so its answer is kept."""
        if not sql.startswith("SELECT SUM(") or " FROM " in sql:
            return self.session.run(sql)
        key = (sql, self.session.role, *self.session.parameters.values())
        if key not in ANSWERS:
            ANSWERS[key] = self.session.run(sql)
        return ANSWERS[key]

    def run(self, sql):
        if sql.startswith(("SELECT", "SHOW", "ALTER", "DESCRIBE")):
            log(event="statement", sql=sql)
        width, rows = self.result(sql)
        reply = packed("W", width, *(cell for row in rows for cell in ("R", *row)))
        if self.session.role == "BROKEN_RESULTS" and " GROUP BY " in sql:
            return reply + packed("E", "HY000", 0, f"The next result chunk could not be fetched from {CHUNK_URL}")
        return reply + packed("D")

    def answer(self, verb):
        try:
            return {"login": self.login, "run": self.run}[verb](self.read())
        except Refusal as refusal:
            return packed("E", refusal.state, refusal.code, f"{refusal}{self.trace}")

    def handle(self):
        try:
            while True:
                verb = self.read()
                if verb != "cancel":
                    self.request.sendall(self.answer(verb))
        except ConnectionError:
            pass


if __name__ == "__main__":
    (FOLDER / "pid").write_text(f"{os.getpid()}\n")
    socketserver.ThreadingUnixStreamServer(str(FOLDER / "socket"), Link).serve_forever()
