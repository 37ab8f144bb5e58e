"""How each of the service's processes is started on loopback. No secret goes on a command line."""

import sys
import sysconfig
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from whosehand_services.supervision.probes import LOOPBACK, answers, listens
from whosehand_services.supervision.supervisor import Program

STORE_USER = "whosehand"


def redis(executable: Path, folder: Path, port: int, password: str) -> Program:
    """Describe the Redis server. It saves nothing: the catalogue can fill it again."""
    settings = folder / "redis.conf"
    settings.write_text(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\nappendonly no\n')
    return Program("redis", [executable, settings], partial(listens, port), is_server=True)


def minio(executable: Path, folder: Path, objects: Path, port: int, password: str) -> Program:
    command: list[str | Path] = [executable, "server", objects, "--address", f"{LOOPBACK}:{port}"]
    environment = {
        "MINIO_ROOT_USER": STORE_USER,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_SCANNER_SPEED": "slowest",  # it walks every object, for usage figures that nothing here reads
        "MINIO_API_ODIRECT": "off",  # a worker reads a scan soon after it is written; it is synced all the same
        "MINIO_MEMLIMIT": "256MiB",  # else its buffers grow with each upload, up to 2 GiB
        "MINIO_API_REQUESTS_MAX": "1024",  # which it would otherwise work out from that limit
    }
    is_ready = partial(answers, port, "/minio/health/cluster")
    command += ["--no-compat"]  # it then works out no MD5, since scans are checked by SHA-256
    return Program("minio", [*command, "--certs-dir", folder / "certs"], is_ready, environment, is_server=True)


def intake(port: int, environment: Mapping[str, str]) -> Program:
    command = whosehand("serve", "--host", LOOPBACK, "--port", str(port))
    return Program("intake", command, partial(answers, port, "/readyz"), {**environment, "WHOSEHAND_ARCHIVE": ""})


def worker(number: int, folder: Path, environment: Mapping[str, str]) -> Program:
    alive = folder / f"alive-{number}"
    alive.unlink(missing_ok=True)
    command = whosehand("worker", "--processes", "1", "--alive-file", str(alive))
    return Program(f"worker-{number}", command, alive.exists, environment)


def flower(port: int, redis_url: str, password: str) -> Program:
    environment = {"WHOSEHAND_REDIS_URL": redis_url, "WHOSEHAND_FLOWER_PASSWORD": password}
    command = whosehand("flower", "--host", LOOPBACK, "--port", str(port))
    return Program("flower", command, partial(answers, port, "/healthcheck"), environment)


def whosehand(*arguments: str) -> list[str]:
    """Give a command of this very installation, under its usual name where it has one."""
    script = Path(sysconfig.get_path("scripts"), "whosehand")
    return [sys.executable, "-P", *([str(script)] if script.is_file() else ["-m", "whosehand_services"]), *arguments]
