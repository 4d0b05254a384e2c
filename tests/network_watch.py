"""Runs a command behind a mock proxy, and writes as JSON what it tried to reach.

    unshare --map-root-user --net python network_watch.py REPORT COMMAND...

It refuses to run outside an empty network namespace, from which nothing can get out.
"""

import fcntl
import json
import os
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

# SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP and struct ifreq of netdevice(7).
GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 0x1
NAME_AND_FLAGS = struct.Struct("16sH22x")
PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")

requests = []


class NoteAndHangUp(socketserver.StreamRequestHandler):
    def handle(self):
        requests.append(self.rfile.readline().decode("latin-1").strip())


def start_loopback():
    with socket.socket() as control:
        _, flags = NAME_AND_FLAGS.unpack(fcntl.ioctl(control, GET_FLAGS, NAME_AND_FLAGS.pack(b"lo", 0)))
        if flags & UP:  # in a new namespace, even the loopback is down
            sys.exit("this is not a new network namespace")
        fcntl.ioctl(control, SET_FLAGS, NAME_AND_FLAGS.pack(b"lo", flags | UP))


def attempts_past_the_proxy():
    """The kernel counts what had no route out, and the name look-ups that found no local server."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counters = {}
    for (protocol, *names), (_, *values) in zip(lines[::2], lines[1::2], strict=True):
        counters[protocol] = dict(zip(names, map(int, values), strict=True))
    return counters["Ip:"]["OutNoRoutes"] + counters["Udp:"]["NoPorts"]


def main(report, *command):
    start_loopback()
    proxy = socketserver.TCPServer(("127.0.0.1", 0), NoteAndHangUp)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()

    environment = os.environ | dict.fromkeys(PROXY_VARIABLES, f"http://127.0.0.1:{proxy.server_address[1]}")
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    status = subprocess.run(command, env=environment).returncode
    Path(report).write_text(json.dumps({"requests": requests, "past_the_proxy": attempts_past_the_proxy()}))
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
