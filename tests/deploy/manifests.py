"""Renders the manifests with the real tools, and reads the containers out of them."""

import json
import os
import re
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import yaml

from tests.deploy.rehearsal import Container

ROOT = Path(__file__).parents[2]
OVERLAYS = ROOT / "deploy/k8s/overlays"
ENTRYPOINTS = {
    "procuregraph": ["procuregraph"],
    "procuregraph-market": ["python", "-m", "procuregraph_sandbox"],
    "nats": ["nats-server"],
}
"""By image. Those of our own are checked against the Dockerfile."""


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not on PATH. `make deploy-test` installs it."
    return found


def output(name, *arguments, **options):
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def kustomize(folder):
    return list(yaml.safe_load_all(output("kubectl", "kustomize", folder)))


def generated(folder):
    return json.loads((folder / "kubernetes.json").read_text())["items"]


def workloads(resources):
    return [each for each in resources if each["kind"] in ("Deployment", "StatefulSet", "Job")]


def contents(resources, kind, name):
    (data,) = [r["data"] for r in resources if (r["kind"], r["metadata"]["name"]) == (kind, name)]
    return {key: b64decode(v).decode() for key, v in data.items()} if kind == "Secret" else data


def kubernetes_containers(resources):
    """One for each replica, given what the kubelet would give it."""
    found = []
    for workload in workloads(resources):
        owner, spec = workload["metadata"]["name"], workload["spec"]
        pod = spec["template"]["spec"]
        volumes = {volume["name"]: _files(volume, resources) for volume in pod.get("volumes", [])}
        volumes |= {claim["metadata"]["name"]: {} for claim in spec.get("volumeClaimTemplates", [])}
        for ordinal in range(spec.get("replicas", 1)):
            (main,) = pod["containers"]
            found.append(_container(f"{owner}-{ordinal}", owner, main, volumes, resources))
        for sidecar in pod.get("initContainers", []):
            found.append(_container(sidecar["name"], sidecar["name"], sidecar, volumes, resources))
    return found


def _files(volume, resources):
    files = {}
    for source in volume.get("projected", {"sources": [volume]})["sources"]:
        if config := source.get("configMap"):
            files |= contents(resources, "ConfigMap", config["name"])
        if secret := source.get("secret"):
            files |= contents(resources, "Secret", secret.get("secretName") or secret["name"])
    return files


def _container(name, owner, spec, volumes, resources):
    environment = {}
    for source in spec.get("envFrom", []):
        ((kind, reference),) = source.items()
        kind = {"configMapRef": "ConfigMap", "secretRef": "Secret"}[kind]
        environment |= contents(resources, kind, reference["name"])
    for entry in spec.get("env", []):
        if "value" not in entry:
            assert entry["valueFrom"] == {"fieldRef": {"fieldPath": "metadata.name"}}
        environment[entry["name"]] = entry.get("value", name)
    words = [*spec.get("command", []), *spec.get("args", [])]
    ports = {port["name"]: port["containerPort"] for port in spec.get("ports", [])}
    probes = [spec.get(f"{kind}Probe", {}) for kind in ("startup", "liveness", "readiness")]
    return Container(
        name,
        [re.sub(r"\$\((\w+)\)", lambda m: environment[m[1]], word) for word in words],
        environment,
        {mount["mountPath"]: volumes[mount["name"]] for mount in spec.get("volumeMounts", [])},
        [(ports[p["httpGet"]["port"]], p["httpGet"]["path"]) for p in probes if "httpGet" in p],
        owner,
    )


def compose_services(secrets, *flags):
    environment = {"PATH": os.environ["PATH"], "SECRETS_DIR": str(secrets)}
    text = output("docker-compose", *flags, "config", "--format=json", cwd=ROOT, env=environment)
    # What Compose prints is itself a Compose file, where a dollar sign is doubled.
    return json.loads(text.replace("$$", "$"))


def compose_containers(project):
    found = []
    for name, service in project["services"].items():
        mounts = {volume["target"]: {} for volume in service.get("volumes", [])}
        for secret in service.get("secrets", []):
            text = Path(project["secrets"][secret["source"]]["file"]).read_text()
            mounts.setdefault("/run/secrets", {})[secret["source"]] = text
        check = " ".join(service.get("healthcheck", {}).get("test", []))
        probes = [(int(port), path) for port, path in re.findall(r":(\d{4}).*?(/\w+z)", check)]
        command = [*ENTRYPOINTS.get(service["image"].partition(":")[0], []), *service["command"]]
        found.append(Container(name, command, service.get("environment", {}), mounts, probes, name))
    return found
