"""A TCP relay in front of one test server. It counts, delays, records and cuts what passes.

Its state is in FOLDER, which relay.bash describes.
"""
import argparse
import asyncio
import itertools
import os
import pathlib
import signal
import time

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=pathlib.Path)
parser.add_argument("server_port", type=int)
parser.add_argument("--listen", default="127.0.0.1", help="addresses, joined by commas")
parser.add_argument("--delay", type=float, default=0, help="seconds added to each round trip")
parser.add_argument("--keep", action="store_true", help="record the bytes")
parser.add_argument("--announce", help="a MySQL version to give in the handshake, as a proxy does")
options = parser.parse_args()
numbers = itertools.count(1)
open_links = set()


def append(name, data):
    with open(options.folder / name, "ab") as file:
        file.write(data)


class Link:
    """One client's connection, and the relay's own to the server."""

    def __init__(self):
        self.number = next(numbers)
        self.writers = []
        self.answered = True
        self.greeted = False
        self.budget = None  # the bytes of an answer that may pass before a cut

    def cut(self):
        for writer in self.writers:
            writer.transport.abort()

    def from_client(self, data):
        if self.answered:
            append("trips", b"%d\n" % self.number)
        self.answered = False
        if options.keep:
            append(f"{self.number}.sent", data)
        self.take_order(data)
        return data

    def take_order(self, data):
        """Each line of the file `orders` is one cut: BYTES TEXT. They are carried out in turn."""
        path = options.folder / "orders"
        if self.budget is not None or not path.exists():
            return
        first, _, rest = path.read_bytes().partition(b"\n")
        budget, _, text = first.partition(b" ")
        if first and text in data:
            self.budget = int(budget)
            path.write_bytes(rest)

    def from_server(self, data):
        if options.announce and not self.greeted:
            body = data[4:5] + options.announce.encode() + data[data.index(b"\0", 5) :]
            data = len(body).to_bytes(3, "little") + data[3:4] + body
        self.answered = self.greeted = True
        if options.keep:
            append(f"{self.number}.received", data)
        if self.budget is not None:
            data, self.budget = data[: self.budget], self.budget - len(data)
        return data

    async def carry(self, reader, writer, inspect):
        """Reads ahead of what it writes, so that a delay is a latency and not a narrow pipe."""
        queue = asyncio.Queue(64)
        delivery = asyncio.create_task(self.deliver(queue, writer))
        try:
            while data := await reader.read(65536):
                await queue.put((time.monotonic() + options.delay / 2, inspect(data)))
                if self.budget is not None and self.budget < 0:
                    append("cuts", b"%d\n" % self.number)
                    self.budget = None
                    break
        except OSError:
            pass
        await queue.put(None)
        await delivery
        for each in self.writers:
            each.close()

    @staticmethod
    async def deliver(queue, writer):
        while item := await queue.get():
            await asyncio.sleep(item[0] - time.monotonic())
            try:
                if not writer.is_closing():
                    writer.write(item[1])
                    await writer.drain()
            except OSError:
                writer.close()


async def serve(client_reader, client_writer):
    link = Link()
    append("connections", b"%d\n" % link.number)
    try:
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", options.server_port)
    except OSError:
        client_writer.close()
        return
    link.writers = [client_writer, server_writer]
    open_links.add(link)
    await asyncio.gather(
        link.carry(client_reader, server_writer, link.from_client),
        link.carry(server_reader, client_writer, link.from_server),
    )
    open_links.discard(link)
    append("closed", b"%d\n" % link.number)


def cut_all():
    for link in open_links:
        link.cut()
        append("cuts", b"%d\n" % link.number)


async def main():
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGUSR1, cut_all)
    loop.add_signal_handler(signal.SIGQUIT, os._exit, 0)
    port = int((options.folder / "port").read_text())
    server = await asyncio.start_server(serve, options.listen.split(","), port)
    (options.folder / "pid").write_text(f"{os.getpid()}\n")
    await server.serve_forever()


asyncio.run(main())
