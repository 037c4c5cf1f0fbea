"""A real kube-apiserver on loopback, with etcd, an audit log, and the few controllers that the tests need."""

import base64
import json
import os
import secrets
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import trustme

from denyline.demo.scribe import ACCOUNT, REGION
from denyline_core.access.requests import Request
from tests.cluster.authenticator import Authenticator
from tests.harness import eventually

NAME = "shop"
ARN = f"arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{NAME}"
RBAC = "/apis/rbac.authorization.k8s.io/v1"

# The levels at which EKS logs these.
_AUDIT_RULES = [
    {"level": "None", "resources": [{"group": "authorization.k8s.io"}]},
    {
        "level": "RequestResponse",
        "namespaces": ["kube-system"],
        "verbs": ["update", "patch", "delete"],
        "resources": [{"group": "", "resources": ["configmaps"], "resourceNames": ["aws-auth"]}],
    },
    {"level": "Metadata", "resources": [{"group": "", "resources": ["secrets", "configmaps"]}]},
    {"level": "Request", "verbs": ["get", "list", "watch"]},
    {"level": "RequestResponse"},
]


class RealCluster:
    """`api` and `kubectl` act as an admin. Any program that is run with `environment` does too, under the context `ARN`."""

    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self._cleanup = ExitStack()
        self._processes = {}
        self._etcd_port, self._peer_port, port = free_ports(3)
        self.url = f"https://127.0.0.1:{port}"
        self.token = secrets.token_hex()
        self.kubeconfig = folder / "kubeconfig"
        self.environment = {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(folder / "cache"),
        }
        self._ca = trustme.CA()
        self.authority = self._ca.cert_pem.bytes()

    def __enter__(self):
        with self._cleanup:
            self._start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def shell(self, command, stdin=""):
        return self._run(["bash", "-euo", "pipefail", "-c", command], stdin)

    def kubectl(self, *words, stdin=""):
        return self._run([self._programs / "kubectl", *words], stdin)

    def create(self, path, document):
        answer = self.api.post(path, json=document)
        assert answer.status_code == 201, answer.text
        return answer.json()

    def create_namespace(self, name):
        self.create("/api/v1/namespaces", {"metadata": {"name": name}})

    def allows(self, username, groups, request):
        """The server's own answer, by SubjectAccessReview."""
        spec = {"user": username, "groups": [*groups, "system:authenticated"]}
        if request.is_for_url:
            spec["nonResourceAttributes"] = {"verb": request.verb, "path": request.resource}
        else:
            resource, _, subresource = request.resource.partition("/")
            spec["resourceAttributes"] = {
                "verb": request.verb,
                "group": request.api_group,
                "resource": resource,
                "subresource": subresource,
                "namespace": request.namespace,
                "name": request.name,
            }
        return self.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})["status"]["allowed"]

    def settle(self):
        """Waits until the authorizer knows of every write so far. It learns of each kind by a watch of its own."""
        name = f"settle-{secrets.token_hex(4)}"
        for kind, path in (("ClusterRole", RBAC), ("Role", f"{RBAC}/namespaces/default")):
            rule = {"verbs": [kind], "apiGroups": [""], "resources": [name]}
            self.create(f"{path}/{kind.lower()}s", {"metadata": {"name": name}, "rules": [rule]})
            binding = {"roleRef": {"kind": kind, "name": name}, "subjects": [{"kind": "User", "name": name}]}
            self.create(f"{path}/{kind.lower()}bindings", {"metadata": {"name": name}, **binding})
            eventually(lambda kind=kind: self.allows(name, (), Request(kind, name, namespace="default")))

    def audit_log(self):
        """All of it, up to this call."""
        mark = f"mark-{secrets.token_hex(4)}"
        self.api.get(f"/api/v1/namespaces/{mark}")
        path = self._folder / "audit.log"
        eventually(lambda: mark in path.read_text("utf-8"))
        return path.read_text("utf-8").rpartition("\n")[0] + "\n"

    def _run(self, command, stdin):
        done = subprocess.run(
            command, input=stdin, env=os.environ | self.environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _start(self):
        self.authenticator = Authenticator(NAME)
        self._cleanup.callback(self.authenticator.close)
        self._write_files()
        headers = {"Authorization": f"Bearer {self.token}"}
        trust = ssl.create_default_context(cadata=self.authority.decode())
        self.api = self._cleanup.enter_context(
            httpx.Client(base_url=self.url, headers=headers, verify=trust, timeout=60)
        )

        etcd, peer = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{self._peer_port}"
        self._launch(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        self._launch(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.api.base_url.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=172.20.0.0/16",
            "--tls-cert-file=server.pem",
            "--tls-private-key-file=server.pem",
            "--service-account-key-file=signing.pem",
            "--service-account-signing-key-file=signing.pem",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--token-auth-file=tokens.csv",
            "--authentication-token-webhook-config-file=webhook",
            "--authentication-token-webhook-version=v1",
            "--authentication-token-webhook-cache-ttl=0s",
            "--authorization-mode=Node,RBAC,Webhook",
            "--authorization-webhook-config-file=webhook",
            "--authorization-webhook-version=v1",
            "--authorization-webhook-cache-authorized-ttl=1ns",
            "--authorization-webhook-cache-unauthorized-ttl=1ns",
            "--audit-policy-file=audit-policy",
            "--audit-log-path=audit.log",
        )
        eventually(self._is_ready, 120)
        self._launch(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig",
            "--controllers=clusterrole-aggregation-controller,disruption-controller,statefulset-controller",
            "--leader-elect=false",
            "--secure-port=0",
        )
        eventually(lambda: self._are_running() and self._has_aggregated())

    def _write_files(self):
        authority = base64.b64encode(self.authority).decode()
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"]}
        files = {
            "server.pem": self._ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes().decode(),
            "signing.pem": trustme.CA().private_key_pem.bytes().decode(),
            "tokens.csv": f"{self.token},admin,admin,system:masters\n",
            "audit-policy": json.dumps(policy | {"rules": _AUDIT_RULES}),
            "webhook": _kubeconfig("webhook", {"server": self.authenticator.url}, {}),
            "kubeconfig": _kubeconfig(
                ARN, {"server": self.url, "certificate-authority-data": authority}, {"token": self.token}
            ),
        }
        for name, text in files.items():
            (self._folder / name).write_text(text, "utf-8")

    def _launch(self, program, *flags):
        with (self._folder / f"{program}.log").open("w") as log:
            process = subprocess.Popen([self._programs / program, *flags], cwd=self._folder, stdout=log, stderr=log)
        self._processes[program] = process
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)

    def _are_running(self):
        for program, process in self._processes.items():
            assert process.poll() is None, (self._folder / f"{program}.log").read_text("utf-8")[-2000:]
        return True

    def _is_ready(self):
        with suppress(httpx.TransportError):
            return self._are_running() and self.api.get("/readyz").is_success
        return False

    def _has_aggregated(self):
        """`view` goes into `edit`, and that into `admin`."""
        admin, view = (self.api.get(f"{RBAC}/clusterroles/{name}").json().get("rules") for name in ("admin", "view"))
        return admin and view and all(rule in admin for rule in view)


def _kubeconfig(name, cluster, user):
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    return json.dumps(config)


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
