"""The compose file: what Compose makes of it, and what its commands serve."""

import re
import shlex
from pathlib import PurePosixPath

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from redis import AuthenticationError, Redis

from tests.cluster.deployment import compose_config, compose_services
from tests.conftest import ROOT
from tests.pages import whosehand
from tests.servers import eventually
from whosehand.pipeline.outcome import Step


def test_it_is_safe_by_default(tmp_path):
    services = compose_services(tmp_path)
    published = {name: [port["host_ip"] for port in each.get("ports", ())] for name, each in services.items()}
    assert {name: hosts for name, hosts in published.items() if hosts} == {
        "intake": ["127.0.0.1"],
        "flower": ["127.0.0.1"],
    }
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert all(volume["source"] for name in ("postgres", "minio") for volume in services[name]["volumes"])
    assert not any("source" in volume for volume in services["worker"]["volumes"])  # no disk is shared
    assert "container_name" not in services["worker"]


def test_the_catalogue_is_on_its_volume_with_any_postgresql_image(tmp_path):
    postgres = compose_services(tmp_path)["postgres"]
    folder = PurePosixPath(postgres["environment"]["PGDATA"])
    assert folder.is_relative_to(postgres["volumes"][0]["target"])
    assert not folder.is_relative_to("/var/lib/postgresql/data")  # where older images mount a volume without a name
    assert str(folder) == "/var/lib/postgresql/18/docker"  # where the first release has its catalogues


def test_it_has_no_default_password(tmp_path):
    compose_services(tmp_path)
    lines = (tmp_path / ".env").read_text().splitlines()
    assert len({line.partition("=")[2] for line in lines}) == len(lines) == 4
    for absent in lines:
        (tmp_path / ".env").write_text("".join(f"{line}\n" for line in lines if line != absent))
        refused = compose_config(tmp_path / ".env")
        assert refused.returncode
        assert absent.partition("=")[0] in refused.stderr


def test_the_image_is_not_root_and_gets_every_file_that_it_copies():
    recipe = (ROOT / "deploy" / "Dockerfile").read_text()
    copied = {name for line in re.findall(r"^COPY (?!--)(.*)", recipe, re.M) for name in shlex.split(line)[:-1]}
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))
    assert all((ROOT / name).exists() for name in copied)
    assert int(re.findall(r"^USER (\d+)", recipe, re.M)[-1]) > 0


def test_no_server_is_open_without_its_password(deployment):
    with pytest.raises(AuthenticationError):
        Redis(port=deployment.ports["redis"], host="127.0.0.1").ping()
    for name, path in (("minio", "/whosehand"), ("flower", "/api/tasks"), ("flower", "/"), ("intake", "/metrics")):
        assert httpx.get(f"http://127.0.0.1:{deployment.ports[name]}{path}", trust_env=False).status_code in (401, 403)


def test_flower_metrics_and_logs_tell_of_a_job(deployment, batch):
    def measured():
        headers = {"Authorization": f"Bearer {deployment.token}"}
        families = text_string_to_metric_families(
            httpx.get(f"{deployment.url}/metrics", headers=headers, trust_env=False).text
        )
        return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}

    def watched():
        signed_in = "whosehand", deployment.programs["flower"].environment["WHOSEHAND_FLOWER_PASSWORD"]
        tasks = httpx.get(
            f"http://127.0.0.1:{deployment.ports['flower']}/api/tasks", auth=signed_in, trust_env=False
        ).json()
        return {task["name"] for task in tasks.values() if job.id in (task["kwargs"] or "")}

    every_scan = [*batch.scans, *batch.known.rglob("*.png")]  # whichever two the workers take first
    deployment.traps.hold(*every_scan)
    job = deployment.client.submit("identify", batch.scans[:9], batch.known)
    eventually(lambda: measured()["whosehand_tasks_running", "bulk"] == 2)
    assert measured()["whosehand_queue_depth", "bulk"] == 10
    deployment.traps.release(*every_scan)
    rows = deployment.client.results(job)

    figures = measured()
    assert {key[1]: count for key, count in figures.items() if key[0] == "whosehand_pages"} == rows.job.account
    assert figures["whosehand_queue_depth", "bulk"] == 0
    assert figures["whosehand_step_seconds_count", "read_scan"] == 12
    assert figures["whosehand_step_seconds_sum", "read_scan"] > 0
    eventually(lambda: watched() == {Step.READ_SCAN, Step.ANSWER_JOB, Step.SCORE_PAGES, Step.CLOSE_JOB})
    eventually(lambda: all(f"job={job.id} page={row.key}" in deployment.log() for row in rows))


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("WHOSEHAND_STORE_URL", "", "WHOSEHAND_STORE_URL is not set"),
        ("WHOSEHAND_REDIS_URL", "localhost:6379", "redis://:PASSWORD@HOST"),
        ("WHOSEHAND_CATALOGUE_URL", "mysql://user:password@127.0.0.1/db", "postgresql://USER"),
    ],
)
def test_a_worker_names_the_setting_that_is_wrong(running_deployment, name, value, said):
    done = whosehand("worker", env=running_deployment.environment | {name: value})
    assert done.returncode == 2
    assert said in done.stderr
