"""A worker on another host: a network namespace that is joined to this one by two cables, of which one can be pulled.

The deployment's servers listen on loopback, so a relay at this end of each cable passes connections on to them.
"""

import os
import secrets
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from tests.pages import COMMAND
from tests.servers import eventually


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@contextmanager
def other_host(deployment, folder):
    """Yields its `worker`, that one's `log` and `shards`, and `cable(up)` for the way to the catalogue and store."""
    name, block = f"wh{secrets.token_hex(4)}", secrets.randbelow(32) * 8
    with ExitStack() as stack:
        try:
            ip("netns", "add", name)
        except (FileNotFoundError, subprocess.CalledProcessError):
            pytest.skip("network namespaces need Linux, root and iproute2")
        stack.callback(ip, "netns", "delete", name)
        environment = replace(deployment.settings, shard_folder=str(folder / "shards")).environment()
        for cable, servers in enumerate([("postgres", "minio"), ("redis",)]):
            here, there = (f"198.51.100.{block + 4 * cable + end}" for end in (1, 2))  # reserved for examples
            ip("link", "add", f"{name}-{cable}", "type", "veth", "peer", "name", f"eth{cable}", "netns", name)
            stack.callback(ip, "link", "delete", f"{name}-{cable}")
            for place, device, address in (((), f"{name}-{cable}", here), (("-n", name), f"eth{cable}", there)):
                ip(*place, "address", "add", f"{address}/30", "dev", device)
                ip(*place, "link", "set", device, "up")
            for port in map(deployment.ports.get, servers):
                relayed = f"{here}:{stack.enter_context(_relay(f'{name}-{cable}', here, port))}"
                environment = {key: value.replace(f"127.0.0.1:{port}", relayed) for key, value in environment.items()}
        trapped = deployment.programs["worker-1"].environment
        inherited = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        command = [
            "ip",
            "netns",
            "exec",
            name,
            *COMMAND,
            "worker",
            "--processes",
            "1",
            "--alive-file",
            folder / "alive",
        ]
        log = stack.enter_context((folder / "log").open("w"))
        worker = psutil.Popen(command, stdout=log, stderr=log, env={**inherited, **trapped, **environment})
        stack.callback(_end, worker)
        eventually((folder / "alive").exists)
        yield SimpleNamespace(
            worker=worker,
            log=(folder / "log").read_text,
            shards=folder / "shards",
            cable=lambda up: ip("link", "set", f"{name}-0", "up" if up else "down"),
        )


def _end(worker):
    """Stop it first, lest it replace a child."""
    with suppress(psutil.NoSuchProcess):
        worker.suspend()
        for process in (*worker.children(recursive=True), worker):
            process.kill()
    worker.wait()


@contextmanager
def _relay(device, address, port):
    """Yields the port, at `address`, that leads to a port on loopback. Its answers can leave by `device` alone."""

    def accept():
        with suppress(OSError):
            while True:
                opened.append(near := listener.accept()[0])
                opened.append(far := socket.create_connection(("127.0.0.1", port)))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pass_on, args=ends, daemon=True).start()

    def pass_on(source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    opened = [listener := socket.socket()]
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
    listener.bind((address, 0))
    listener.listen()
    threading.Thread(target=accept, daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        for each in opened:
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)
