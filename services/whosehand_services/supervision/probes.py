"""Free ports on loopback, and whether a server answers on one."""

import socket
from http.client import HTTPConnection, HTTPException

LOOPBACK = "127.0.0.1"


def bound(port: int = 0) -> socket.socket:
    """Bind a socket that holds a port, or any free one, until it is closed. Raises `OSError` if the port is taken."""
    return socket.create_server((LOOPBACK, port))


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def answers(port: int, path: str) -> bool:
    connection = HTTPConnection(LOOPBACK, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
