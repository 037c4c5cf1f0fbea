"""A release of the chart in the real API server, and its pod's container as a process on this machine."""

import base64
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.harness import HTTP, eventually

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/denyline"


class Release:
    """It is named denyline, and has a namespace of its own that enforces restricted Pod Security."""

    def __init__(self, cluster, namespace):
        self._cluster, self.namespace = cluster, namespace
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        cluster.create("/api/v1/namespaces", {"metadata": {"name": namespace, "labels": labels}})

    def helm(self, *words, stdin=""):
        home = str(self._cluster.kubeconfig.parent / "helm")
        environment = self._cluster.environment | {"HOME": home}
        command = ["helm", "--namespace", self.namespace, *words]
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, timeout=60)

    def apply(self, values):
        """Installs or upgrades. Values that are read as a file have their numbers turned into floats."""
        done = self.helm("upgrade", "--install", "denyline", CHART, "--values", "-", stdin=json.dumps(values))
        assert (done.returncode, done.stderr) == (0, "")

    def create_secret(self, name, content):
        self._cluster.create(self._path("secrets"), {"metadata": {"name": name}, "stringData": content})

    def get(self, kind, name="denyline", group="api/v1"):
        answer = self._cluster.api.get(f"{self._path(kind, group)}/{name}")
        return None if answer.status_code == 404 else answer.raise_for_status().json()

    def pod(self, other_than=None):
        """Waits for the StatefulSet controller to create it, which Pod Security must allow."""

        def new_pod():
            pod = self.get("pods", "denyline-0")
            is_old = pod and other_than and pod["metadata"]["uid"] == other_than["metadata"]["uid"]
            return None if is_old else pod

        return eventually(new_pod, 20)

    def _path(self, kind, group="api/v1"):
        return f"/{group}/namespaces/{self.namespace}/{kind}"


class LocalContainer:
    """Has the pod's arguments, variables and files. Each mount is a folder under `root`, and paths are moved there."""

    def __init__(self, release, root):
        self.root = root
        pod = release.pod()["spec"]
        (self.spec,) = pod["containers"]
        self.mounts = {mount["name"]: mount["mountPath"] for mount in self.spec["volumeMounts"]}
        for volume in pod["volumes"]:
            folder = Path(self._moved(self.mounts[volume["name"]]))
            folder.mkdir(parents=True)
            for name, text in self._files_of(release, volume).items():
                (folder / name).write_text(text, "utf-8")
        self.home = root / "home/denyline"
        self.home.mkdir(parents=True)
        self.url = f"http://127.0.0.1:{self._port('http')}"

    @contextmanager
    def running(self):
        # These stand in for the image, and for the credentials that EKS would add.
        kept = ("PYTHONPATH", "AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        environment = {name: os.environ[name] for name in kept if name in os.environ}
        environment |= {"HOME": str(self.home), "TMPDIR": self._moved("/tmp")}
        environment |= {variable["name"]: self._moved(variable["value"]) for variable in self.spec["env"]}
        command = [sys.executable, "-m", "denyline", *self.spec["args"]]
        with (self.root / "log").open("w") as log:
            process = subprocess.Popen(command, env=environment, cwd=self.home, stdout=log, stderr=log)
        try:
            eventually(lambda: self._has_started(process), 30)
            yield
        finally:
            process.terminate()
            process.wait(30)
        assert process.returncode == 0, self.log
        assert "Traceback" not in self.log

    @property
    def log(self):
        return (self.root / "log").read_text("utf-8")

    def probe(self, name):
        """As the kubelet asks: with no token, and the pod's address as the host."""
        probe = self.spec[name]
        port = self._port(probe["httpGet"]["port"])
        url = f"http://127.0.0.1:{port}{probe['httpGet']['path']}"
        return HTTP.get(url, headers={"Host": f"10.0.1.23:{port}"}, timeout=probe["timeoutSeconds"]).status_code

    def _has_started(self, process):
        assert process.poll() is None, self.log
        try:
            return self.probe("startupProbe") == 200
        except httpx.TransportError:
            return False

    def _port(self, name):
        return next(port["containerPort"] for port in self.spec["ports"] if port["name"] == name)

    def _moved(self, value):
        is_mounted = any(Path(value).is_relative_to(mount) for mount in self.mounts.values())
        return f"{self.root}{value}" if is_mounted else value

    def _files_of(self, release, volume):
        if "secret" in volume:
            content = release.get("secrets", volume["secret"]["secretName"])["data"]
            return {name: base64.b64decode(encoded).decode() for name, encoded in content.items()}
        if "configMap" in volume:
            content = release.get("configmaps", volume["configMap"]["name"])["data"]
            secrets = f'"{self.mounts["secrets"]}/'
            return {name: text.replace(secrets, f'"{self.root}{secrets[1:]}') for name, text in content.items()}
        return {}
