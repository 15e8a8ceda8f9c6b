"""Addresses and names, in a network namespace of the test's own that has only loopback."""

import os
import socket
import struct
import subprocess
import sys
import threading

from probe import fails, main

ALLOWED, OTHER, NAMED, NAME_SERVER = "127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.53"
PORT = 8000


def query(name):
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"


def answer(packet):
    """Every name has one address."""
    assert b"stolen" not in packet or os._exit(3)
    question = packet[12 : packet.index(b"\0", 12) + 5]
    is_address = question[-4:-2] == b"\0\1"
    record = b"\xc0\x0c" + struct.pack(">HHIH", 1, 1, 60, 4) + socket.inet_aton(NAMED)
    return packet[:2] + struct.pack(">5H", 0x8180, 1, is_address, 0, 0) + question + record * is_address


def serve():
    """Runs unbound, and starts the bound command."""
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind((NAME_SERVER, 53))
    streams = socket.create_server((NAME_SERVER, 53))

    def by_datagram():
        while True:
            packet, client = datagrams.recvfrom(512)
            datagrams.sendto(answer(packet), client)

    def by_stream():
        while True:
            client = streams.accept()[0]
            reply = answer(client.recv(512)[2:])
            client.sendall(struct.pack(">H", len(reply)) + reply)

    for work in (by_datagram, by_stream):
        threading.Thread(target=work, daemon=True).start()
    with socket.create_server(("", PORT)), socket.create_server(("", PORT + 1)):
        sys.exit(subprocess.run(sys.argv[2:]).returncode)


def connect(host, port=PORT):
    socket.create_connection((host, port)).close()


def addresses():
    connect(ALLOWED)
    fails("EACCES", connect, ALLOWED, PORT + 1)
    for host in (OTHER, "0.0.0.0"):
        fails("EACCES", connect, host)
    if os.path.exists("/proc/net/if_inet6"):
        connect(f"::ffff:{ALLOWED}")
        for host in (f"::ffff:{OTHER}", "::1"):
            fails("EACCES", connect, host)
    fails("EACCES", socket.socket().sendto, b"a", socket.MSG_FASTOPEN, (OTHER, PORT))


def datagrams():
    sender = socket.socket(type=socket.SOCK_DGRAM)
    assert sender.sendto(b"a", (ALLOWED, PORT)) == sender.sendmsg([b"a"], [], 0, (ALLOWED, PORT)) == 1
    fails("EACCES", sender.connect, (OTHER, PORT))
    fails("EACCES", sender.sendto, b"a", (OTHER, PORT))
    fails("EACCES", sender.sendmsg, [b"a"], [], 0, (OTHER, PORT))
    fails("EACCES", sender.sendto, query("stolen.example"), (OTHER, 53))
    fails("EACCES", sender.setsockopt, socket.IPPROTO_IP, socket.IP_OPTIONS, b"")
    fails("EACCES", socket.socket, socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP)
    fails("EACCES", socket.socket, socket.AF_PACKET, socket.SOCK_RAW)


def names():
    fails("EACCES", connect, NAMED)
    connect("api.good.test")
    fails("EACCES", connect, "api.good.test", PORT + 1)
    for name in ("stolen.example", "stolen.good.test.example"):
        try:
            connect(name)
        except socket.gaierror:
            continue
        raise AssertionError(name)


def other_resolvers():
    """Some use an unconnected socket and check the source, some `write`, and some TCP."""
    server, asked = (NAME_SERVER, 53), query("a.good.test")
    client = socket.socket(type=socket.SOCK_DGRAM)
    client.sendto(asked, server)
    assert client.recvfrom(512) == (answer(asked), server)
    client.sendto(asked, server)
    assert client.recvmsg(512) == (answer(asked), [], 0, server)
    client.connect(server)
    os.write(client.fileno(), query("stolen.example"))
    assert os.read(client.fileno(), 512)[3] & 15 == 3
    stream = socket.create_connection(server)
    stream.sendall(struct.pack(">H", len(asked)) + asked)
    assert stream.recv(512)[2:] == answer(asked)
    connect(NAMED)


main(globals())
