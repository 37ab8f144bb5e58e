"""docker-compose.yml without Docker: its own commands, settings and health checks, as processes on loopback.

Only what a container would give is replaced: host names, ports, mounted paths and the images' entry points.
"""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import psutil
from redis import Redis
from sqlalchemy import delete

from tests.cluster.traps import Traps
from tests.conftest import ROOT
from tests.pages import whosehand
from tests.servers import eventually, free_ports, postgres_command, program, succeeds
from whosehand import Client
from whosehand.catalogue import jobs, schema
from whosehand.pipeline import planning
from whosehand_services.supervision import programs
from whosehand_services.supervision.supervisor import Program, Supervisor
from whosehand_workers.deployment import connect
from whosehand_workers.settings import Settings

_PORTS = {"postgres": 5432, "redis": 6379, "minio": 9000, "flower": 5555, "intake": 8000}
_UNLESS_KEPT_DOWN = 'while [ -e "$0.down" ]; do sleep 0.1; done; echo $$ > "$0.pid"; exec "$@"'


def compose_config(env_file):
    """What `docker-compose config` makes of the file, with only these variables set."""
    command = [program("docker-compose"), "-f", ROOT / "docker-compose.yml", "--env-file", env_file, "config"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(env_file.parent)}
    return subprocess.run([*command, "--format", "json"], capture_output=True, text=True, env=environment)


def compose_services(folder):
    (folder / ".env").write_bytes(subprocess.check_output(ROOT / "deploy" / "passwords.sh"))
    done = compose_config(folder / ".env")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@contextmanager
def deployed(folder, *, sabotage=True):
    services, traps = compose_services(folder), Traps(folder / "traps")
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    given = services["postgres"]["environment"]
    credentials = given["POSTGRES_USER"], given["POSTGRES_PASSWORD"], given["POSTGRES_INITDB_ARGS"]
    with postgres_command(ports["postgres"], *credentials) as postgres:
        entry_points = {
            "postgres": lambda command: [*postgres, *command[1:]],
            "redis": lambda command: [
                program(command[0]),
                *command[1:],
                "--bind",
                "127.0.0.1",
                "--port",
                ports["redis"],
            ],
            "minio": lambda command: [program("minio"), *command, "--certs-dir", folder / "certs"],
        }
        running = {}
        for name in ("postgres", "redis", "minio", "worker", "flower", "intake"):
            replicas = services[name].get("deploy", {}).get("replicas")
            for instance in [f"{name}-{n + 1}" for n in range(replicas)] if replicas else [name]:
                (folder / instance).mkdir()
                service = _localised(services[name], ports, folder / instance)
                if name == "worker" and sabotage:
                    service["environment"] |= _with_python_path(traps.environment)
                command = entry_points.get(name, lambda command: programs.whosehand(*command[1:]))(service["command"])
                running[instance] = _program(instance, folder, command, service)
        with Supervisor(folder, list(running.values())) as supervisor:
            supervisor.wait_until_ready()
            with closing(Deployment(folder, supervisor, running, ports, traps)) as deployment:
                yield deployment


class Deployment:
    def __init__(self, folder, supervisor, running, ports, traps):
        self._folder, self.supervisor, self.programs, self.ports, self.traps = folder, supervisor, running, ports, traps
        self.environment = dict(running["intake"].environment)
        self.settings = Settings(**{k.removeprefix("WHOSEHAND_").lower(): v for k, v in self.environment.items()})
        self.stores, self.redis = connect(self.settings), Redis.from_url(self.settings.redis_url)
        self.url = f"http://127.0.0.1:{ports['intake']}"
        self.token = whosehand("tokens", "create", "tests", env=self.environment).stdout.strip()
        self.client = Client(self.url, self.token, patience=120)
        self.client.jobs()

    def process(self, name):
        return psutil.Process(int((self._folder / f"{name}.pid").read_text()))

    def log(self, *names):
        return "".join(self.supervisor.log(name).read_text() for name in names or ("worker-1", "worker-2"))

    @contextmanager
    def down(self, *names, blow=signal.SIGKILL):
        """Kill programs, and keep them from coming back until the block ends."""
        victims = [self.process(name) for name in names]
        try:
            for name, victim in zip(names, victims, strict=True):
                (self._folder / f"{name}.down").touch()
                (self._folder / name / "tmp" / "alive").unlink(missing_ok=True)
                victim.send_signal(blow)
            if blow != signal.SIGTERM:
                eventually(lambda: not any(victim.is_running() for victim in victims))
            yield victims
        finally:
            for name in names:
                (self._folder / f"{name}.down").unlink(missing_ok=True)

    def reset(self):
        """Wait until all is well, and forget everything but the tokens."""
        self.supervisor.wait_until_ready()
        with self.stores.catalogue.writing() as connection:
            for job_id in jobs.running(connection):
                planning.cancel(connection, job_id)
        self.traps.clear()  # else a worker could still count its step, or end its task, in the next test
        with self.stores.catalogue.writing() as connection:
            for table in reversed(schema.metadata.sorted_tables):
                if table is not schema.tokens:
                    connection.execute(delete(table))
        for key in list(self.stores.blobs.keys("")):
            self.stores.blobs.delete(key)

    def close(self):
        for resource in (self.client, self.redis, self.stores.catalogue):
            resource.close()


def _localised(service, ports, folder):
    (folder / "tmp").mkdir()
    text = json.dumps({part: service.get(part) for part in ("command", "environment", "healthcheck")})
    moved = {str(_PORTS[name]): str(port) for name, port in ports.items()}
    text = re.sub(rf"\b({'|'.join(moved)})\b", lambda port: moved[port[0]], text)
    text = re.sub(rf"(?<=[@/])({'|'.join(_PORTS)})(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
    return json.loads(re.sub(r'(?<=[" ])/(tmp|data)\b', lambda mount: f"{folder}{mount[0]}", text))


def _with_python_path(environment):
    paths = filter(None, (environment["PYTHONPATH"], os.environ.get("PYTHONPATH")))
    return environment | {"PYTHONPATH": os.pathsep.join(paths)}


def _program(name, folder, command, service):
    kind, *check = service["healthcheck"]["test"]
    assert kind == "CMD"
    folders = [program("postgres").parent, program("redis-server").parent, Path(sys.executable).parent]
    tools = {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]), "no_proxy": "127.0.0.1"}
    is_ready = partial(succeeds, check, service["environment"] | tools)
    kept_down = ["/bin/sh", "-c", _UNLESS_KEPT_DOWN, folder / name, *command]
    return Program(name, kept_down, is_ready, service["environment"], is_server=name in ("postgres", "redis", "minio"))
