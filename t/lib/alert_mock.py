"""Slack, VictorOps and a webhook on loopback: alert_mock.py PORT_FILE FOLDER.

A URL is /TEST/SERVICE/FAULT/...; each request is a line in FOLDER/TEST.
The fault "changing" stands for the word in FOLDER/TEST.fault, or for one of its words in turn.
PORT_FILE gets the port, and a second one that refuses connections.
"""
import collections
import http.server
import json
import os
import socket
import sys
import threading
import time

TOKEN = "xoxb-canary"
MESSAGE_TYPES = ("CRITICAL", "WARNING", "ACKNOWLEDGEMENT", "INFO", "RECOVERY")
port_file, folder = sys.argv[1:]
seen = collections.Counter()
lock = threading.Lock()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        _, test, service, fault, *_ = self.path.split("/")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        entry = {"service": service, "path": self.path, "time": time.monotonic(), "body": body}
        with lock, open(os.path.join(folder, test), "a") as log:
            seen[test, service] += 1
            is_first = seen[test, service] == 1
            if fault == "changing":
                with open(log.name + ".fault") as file:
                    faults = file.read().split()
                fault = faults[seen[test, service] % len(faults)]
            print(json.dumps({**entry, "taken": fault == "well"}), file=log)
        if not self.headers["Content-Type"].startswith("application/json"):
            self.reply(415, {})
        elif not self.misbehave(fault, is_first):
            self.reply(*getattr(self, service)(body))

    def misbehave(self, fault, is_first):
        if fault == "hang":
            self.close_connection = not self.rfile.read(1)
        elif fault == "down" or (fault == "flaky" and is_first):
            self.reply(503, {"path": self.path})
        elif fault == "busy" and is_first:
            self.reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "1"})
        elif fault == "banned":
            self.reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "3600"})
        elif fault == "forbidden":
            self.reply(403, {})
        elif fault == "moved":
            self.reply(307, {}, {"Location": self.path.replace("moved", "well")})
        elif fault == "hiccup" and is_first:
            self.reply(200, {"ok": False, "error": "internal_error"})
        elif fault == "echo":
            told = f"{self.path} {self.headers['Authorization']}"
            self.reply(200, {"ok": False, "error": told, "result": "failure", "message": told})
        else:
            return False
        return True

    def slack(self, body):
        if not self.path.endswith("/chat.postMessage"):
            return 200, {"ok": False, "error": "unknown_method"}
        if self.headers["Authorization"] != "Bearer " + TOKEN:
            return 200, {"ok": False, "error": "invalid_auth"}
        if body["channel"] == "#nowhere":
            return 200, {"ok": False, "error": "channel_not_found"}
        return 200, {"ok": True}

    def victorops(self, body):
        if body.get("message_type") not in MESSAGE_TYPES:
            return 400, {"result": "failure", "message": "Missing fields: message_type"}
        return 200, {"result": "success", "entity_id": body.get("entity_id")}

    def webhook(self, _):
        return 202, {}

    def reply(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def handle_error(self, request, address):
        """The suites kill ddalert in the middle of its requests."""
        if not isinstance(sys.exc_info()[1], (ConnectionError, json.JSONDecodeError)):
            super().handle_error(request, address)


server = Server(("127.0.0.1", 0), Handler)
deaf = socket.socket()
deaf.bind(("127.0.0.1", 0))
with open(port_file, "w") as file:
    print(server.server_port, deaf.getsockname()[1], file=file)
server.serve_forever()
