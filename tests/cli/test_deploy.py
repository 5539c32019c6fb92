"""What can be checked of deploy/ with no container engine and no cluster."""

import json
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from urllib.parse import urlsplit

import kubernetes_validate
import pytest
import yaml

from inference.core.catalogue import DEFAULT_MODEL
from inference.core.metrics import REGISTRY
from inference.core.nvidia import TORCH_BUILDS
from inference.core.settings import Settings
from tests.conftest import ROOT, program
from webui.http import paths

DEPLOY = ROOT / "deploy"
_SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
# Each series, with its labels.
SERIES = {
    metric._name + suffix: {*metric._labelnames, "le", "instance", "namespace", "pod"}
    for metric in REGISTRY._collector_to_names
    for suffix in _SUFFIXES[metric._type]
}


def run(*command, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def manifests():
    return [manifest for path in (DEPLOY / "kubernetes").iterdir() for manifest in yaml.safe_load_all(path.read_text())]


def require_real(query):
    (labels, *_) = [SERIES[name] for name in re.findall(r"duiyi_\w+", query)]
    used = re.findall(r"by \(([\w, ]+)\)", query) + re.findall(r"(\w+)!?=\"", query) + re.findall(r"{{(\w+)}}", query)
    assert {name for names in used for name in names.split(", ")} <= labels, query


def test_prometheus_reads_its_configuration_and_every_query_names_real_metrics(tmp_path):
    panels = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())["panels"]
    targets = [target for panel in panels for target in panel["targets"]]
    for target in targets:
        require_real(target["expr"] + target["legendFormat"])
    assert all(any(metric.name in target["expr"] for target in targets) for metric in REGISTRY.collect())
    rules = [
        {"record": f"r{at}", "expr": target["expr"].replace("$__rate_interval", "1m")}
        for at, target in enumerate(targets)
    ]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    run(program("promtool"), "check", "rules", tmp_path / "rules")
    run(program("promtool"), "check", "config", "--syntax-only", DEPLOY / "monitoring/prometheus.yaml")


def test_compose_reads_its_files_and_they_name_files_that_exist():
    files = [f"--file={DEPLOY / name}" for name in ("compose.yaml", "compose.cuda.yaml")]
    for count in (1, 2):
        command = (program("docker-compose"), *files[:count], "config", "--format=json")
        services = json.loads(run(*command, DUIYI_API_KEY="a", GRAFANA_PASSWORD="b"))["services"]
        build = services["duiyi"]["build"]
        assert re.search(r"^USER [1-9]", Path(build["context"], build["dockerfile"]).read_text(), re.M)
        for service in services.values():
            assert all(Path(volume["source"]).is_file() for volume in service["volumes"] if volume["type"] == "bind")
            assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))


def test_the_manifests_fit_their_schemas_and_one_another():
    by_kind = {manifest["kind"]: manifest for manifest in manifests()}
    for manifest in manifests():
        kubernetes_validate.validate(manifest, kubernetes_validate.utils.latest_version(), strict=True)
    pod = by_kind["StatefulSet"]["spec"]["template"]["spec"]
    assert {probe["httpGet"]["path"] for name, probe in pod["containers"][0].items() if name.endswith("Probe")} == set(
        paths.HEALTH
    )
    variables = {variable["name"]: variable.get("value") for variable in pod["containers"][0]["env"]}
    services = {manifest["metadata"]["name"] for manifest in manifests() if manifest["kind"] == "Service"}
    assert variables["DUIYI_MODEL"] == DEFAULT_MODEL
    assert {urlsplit(variables[name]).hostname for name in ("DUIYI_REDIS", "DUIYI_FIRST_REPLICA")} <= services
    assert pod["terminationGracePeriodSeconds"] > Settings.drain_seconds + 10
    rules = yaml.safe_load((DEPLOY / "monitoring/prometheus-adapter.yaml").read_text())["rules"]["custom"]
    for rule in rules:
        require_real(rule["seriesQuery"] + rule["metricsQuery"])
    wanted = [entry["pods"]["metric"]["name"] for entry in by_kind["HorizontalPodAutoscaler"]["spec"]["metrics"]]
    assert wanted == [rule["name"]["as"] for rule in rules]


def test_the_kuberay_example_has_sound_pods_and_names_its_own_service():
    cluster, front, service = yaml.safe_load_all((DEPLOY / "kuberay/ray-cluster.yaml").read_text())
    groups = [cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]]
    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, **group["template"]} for group in groups]
    for manifest in (front, service, *pods):
        kubernetes_validate.validate(manifest, kubernetes_validate.utils.latest_version(), strict=True)
    variables = {
        variable["name"]: variable.get("value")
        for variable in front["spec"]["template"]["spec"]["containers"][0]["env"]
    }
    assert variables["DUIYI_CLUSTER"] == f"ray://{cluster['metadata']['name']}-head-svc:10001"
    assert int(variables["DUIYI_CLUSTER_WORKERS"]) == groups[1]["replicas"]
    assert variables["DUIYI_MODEL"] == DEFAULT_MODEL and groups[0]["rayStartParams"]["num-gpus"] == "0"
    assert service["metadata"]["name"] == front["spec"]["serviceName"]
    assert service["spec"]["selector"] == front["spec"]["template"]["metadata"]["labels"]


def test_each_cuda_image_asks_for_the_driver_that_its_torch_needs():
    stages = re.findall(
        r'AS (cu\d+)\nENV NVIDIA_REQUIRE_CUDA="driver>=(\d+)"', (DEPLOY / "Dockerfile.cuda").read_text()
    )
    assert {name: int(driver) for name, driver in stages} == {build.name: build.driver for build in TORCH_BUILDS}


@pytest.mark.skipif(sys.platform != "linux", reason="needs systemd")
def test_systemd_reads_the_unit(tmp_path):
    unit = (DEPLOY / "duiyi.service").read_text().replace("/opt/duiyi/.venv/bin", str(Path(sys.executable).parent))
    (tmp_path / "duiyi.service").write_text(unit)
    assert "duiyi.service" not in run(program("systemd-analyze"), "verify", tmp_path / "duiyi.service")


def test_every_variable_is_a_setting():
    named = {
        name for path in DEPLOY.rglob("*") if path.is_file() for name in re.findall(r"DUIYI_(\w+)", path.read_text())
    }
    assert named and named <= {spec.name.upper() for spec in fields(Settings)}
