"""The chart, with real Helm. There is no kubelet, so its pod is created and admitted, and never runs."""

import hashlib
import hmac
import json
import re
import secrets
import tomllib

import pytest
import yaml

from denyline.demo.scribe import REGION
from denyline.settings import Settings
from tests.cast import lately, outage
from tests.cluster.helm import CHART, ROOT, LocalContainer, Release
from tests.cluster.server import free_ports
from tests.harness import HTTP, eventually

REQUIRED = {"image": {"repository": "registry.example.com/denyline"}, "secret": {"name": "denyline"}}
ROLE = "arn:aws:iam::111122223333:role/denyline"
PROBES = ("startupProbe", "livenessProbe", "readinessProbe")


@pytest.fixture
def release(real_cluster):
    return Release(real_cluster, f"helm-{secrets.token_hex(4)}")


def config_of(release):
    return tomllib.loads(release.get("configmaps")["data"]["denyline.toml"])


def test_it_installs_and_upgrades_and_its_volume_outlives_it(release):
    release.apply(REQUIRED)
    first = release.pod()
    claim = release.get("persistentvolumeclaims")
    assert release.get("services")["spec"]["selector"].items() <= first["metadata"]["labels"].items()

    # The pod has never been ready, like one that a bad setting keeps from starting.
    changed = REQUIRED | {"config": {"poll_seconds": 60}}
    release.apply(changed)
    second = release.pod(other_than=first)
    assert config_of(release)["poll_seconds"] == 60

    release.apply(changed | {"aws": {"roleArn": ROLE}})
    release.pod(other_than=second)
    account = release.get("serviceaccounts", second["spec"]["serviceAccountName"])
    assert account["metadata"]["annotations"]["eks.amazonaws.com/role-arn"] == ROLE

    assert release.helm("uninstall", "denyline").returncode == 0
    assert (release.get("statefulsets", group="apis/apps/v1"), release.get("services")) == (None, None)
    release.apply(REQUIRED)
    kept = release.get("persistentvolumeclaims")["metadata"]
    assert (kept["uid"], kept.get("deletionTimestamp")) == (claim["metadata"]["uid"], None)


def test_the_namespace_refuses_the_pod_without_its_security_context(release, real_cluster):
    release.apply(REQUIRED)
    spec = release.pod()["spec"]
    del spec["securityContext"]
    answer = real_cluster.api.post(
        f"/api/v1/namespaces/{release.namespace}/pods", json={"metadata": {"name": "plain"}, "spec": spec}
    )
    assert 'violates PodSecurity "restricted' in answer.json()["message"]


def test_the_pod_fits_the_image(release):
    release.apply(REQUIRED)
    pod = release.pod()["spec"]
    (container,) = pod["containers"]
    user = re.search(r"(?m)^USER (\d+)", (ROOT / "Dockerfile").read_text("utf-8"))[1]
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert pod["securityContext"]["runAsUser"] == pod["securityContext"]["fsGroup"] == int(user)
    assert container["image"] == f"registry.example.com/denyline:{version}"
    assert (container["securityContext"]["readOnlyRootFilesystem"], pod["enableServiceLinks"]) == (True, False)
    assert [mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")] == ["/data", "/tmp"]
    assert container["startupProbe"]["periodSeconds"] * container["startupProbe"]["failureThreshold"] == 2 * 3600


def test_the_optional_values_reach_the_server(release, real_cluster):
    real_cluster.create(f"/api/v1/namespaces/{release.namespace}/serviceaccounts", {"metadata": {"name": "own"}})
    labels = {"account": 111122223333, "team.name": 'a "b" <c> \\ é\nd'}
    values = {
        "image": REQUIRED["image"] | {"tag": "2", "pullSecrets": ["registry"]},
        "secret": {"name": "denyline", "tokenKey": ""},
        "config": {
            "trusted_proxies": ["10.0.4.0/28"],
            "max_upload_mb": 2_000_000,
            "backfill_days": 0.5,
            "digest_days": [],
            "discover": [{"external_id": 12345678, "labels": labels, "profile": None, "read_cluster": False}],
        },
        "serviceAccount": {"create": False, "name": "own"},
        "persistence": {"existingClaim": "restored"},
        "ingress": {"enabled": True, "host": "denyline.example.com", "className": "alb", "tlsSecretName": "tls"},
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "podLabels": {"team": "sre"},
        "nodeSelector": {"pool": "tools"},
        "tolerations": [{"key": "tools", "operator": "Exists"}],
    }
    release.apply(values)
    settings = Settings.model_validate(config_of(release))
    assert (settings.max_upload_mb, settings.backfill_days, settings.digest_days) == (2_000_000, 0.5, [])
    (account,) = settings.discover
    assert (account.external_id, account.read_cluster) == ("12345678", False)
    assert account.labels == labels | {"account": "111122223333"}
    assert settings.public_url == "https://denyline.example.com"

    (rule,) = release.get("ingresses", group="apis/networking.k8s.io/v1")["spec"]["rules"]
    backend = rule["http"]["paths"][0]["backend"]["service"]
    assert release.get("services", backend["name"])["spec"]["ports"][0]["name"] == backend["port"]["name"]
    pod = release.pod()["spec"]
    assert (pod["serviceAccountName"], pod["nodeSelector"]) == ("own", {"pool": "tools"})
    assert pod["volumes"][0]["persistentVolumeClaim"]["claimName"] == "restored"
    assert release.get("persistentvolumeclaims", "restored") is None


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"image": {}}, "Set image.repository"),
        ({"secret": {}}, "Set secret.name"),
        ({"secret": {"name": "denyline", "tokenKey": ""}}, "Set secret.tokenKey"),
        ({"ingress": {"enabled": True}}, "Set ingress.host"),
        ({"aws": {"roleArn": ROLE}, "serviceAccount": {"create": False}}, "needs serviceAccount.create"),
        ({"ingress": {"enabled": True, "host": "*.example.com"}}, "Set config.public_url"),
        ({"image": {"repository": "registry.example.com/denyline:1.0.0"}}, "Put that in image.tag"),
        ({"config": {"clusters": ["shop"]}}, "/config/clusters/0"),
        ({"config": {"clusters": [{"name": "shop", "labels": {"pci": True}}]}}, "/labels/pci"),
        ({"config": {"routes": [{"to": ["a"], "labels": {"version": 1.30}}]}}, "/labels/version"),
        ({"replicas": 2}, "'replicas' not allowed"),
        ({"config": {"port": 80}}, "/config/port"),
        ({"config": {"slack_url": "https://hidden"}}, "/config/slack_url"),
        ({"config": {"destinations": [{"name": "a", "kind": "slack", "address": "https://hidden"}]}}, "/0/address"),
    ],
)
def test_bad_values_are_refused(release, values, complaint):
    done = release.helm("install", "denyline", CHART, "--values", "-", stdin=json.dumps(REQUIRED | values))
    assert done.returncode == 1
    assert complaint in done.stderr
    assert "hidden" not in done.stderr


def test_a_key_with_nothing_under_it_is_empty(release):
    image = {"repository": "registry.example.com:5000/denyline"}
    release.apply(REQUIRED | {"image": image, "config": None, "serviceAccount": {"annotations": None}})
    assert config_of(release) == {"token": {"file": "/secrets/token"}}


def test_no_secret_setting_may_be_written_into_the_config_map():
    schema = json.loads((CHART / "values.schema.json").read_text("utf-8"))
    secret = {name for name, field in Settings.model_json_schema()["properties"].items() if field.get("writeOnly")}
    assert secret
    assert secret <= schema["properties"]["config"]["properties"].keys()


def test_the_values_in_the_manual_give_valid_settings(release, tmp_path):
    example = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text("utf-8"))[1]
    release.create_secret("denyline", {"token": "a", "slack-url": "https://hooks.example.com", "prod-pager": "b"})
    release.apply(yaml.safe_load(example))
    LocalContainer(release, tmp_path)
    settings = Settings.model_validate(tomllib.loads((tmp_path / "etc/denyline/denyline.toml").read_text("utf-8")))
    assert [destination.name for destination in settings.all_destinations] == ["slack", "prod-pager"]


@pytest.fixture
def container(release, receiver, tmp_path):
    release.create_secret("denyline", {"token": "write\n", "read": "read", "url": receiver.url, "key": "signing\r\n"})
    hook = {"name": "hook", "kind": "webhook", "address": {"file": "/secrets/url"}, "secret": {"file": "/secrets/key"}}
    values = {
        "secret": {"name": "denyline", "readTokenKey": "read"},
        "listen": {"host": "127.0.0.1", "port": free_ports(1)[0]},
        "aws": {"region": REGION},
        "config": {"poll_seconds": 1, "log_calls_per_second": 1000, "clusters": [{"name": "shop"}]},
    }
    values["config"]["destinations"] = [hook]
    release.apply(REQUIRED | values)
    return LocalContainer(release, tmp_path)


def ask(container, token, path="/api/v1/status"):
    return HTTP.get(container.url + path, headers={"Authorization": f"Bearer {token}"})


def test_the_container_passes_its_probes_and_sends_a_signed_alert(container, aws, log, receiver):
    outage(log, lately)
    aws.load(log)
    with container.running():
        assert [container.probe(name) for name in PROBES] == [200, 200, 200]
        assert [ask(container, token).status_code for token in ("write", "read", "wrong")] == [200, 200, 401]
        assert ask(container, "write", "/api/v1/backup").status_code == 200
        eventually(lambda: "incident.opened" in receiver.events, 30)
    headers, body = receiver.posts[0]
    signature = hmac.new(b"signing", f"{headers['Denyline-Timestamp']}.".encode() + body, hashlib.sha256)
    assert headers["Denyline-Signature"] == f"sha256={signature.hexdigest()}"
    assert (container.root / "data/denyline.duckdb").exists()
    assert list(container.home.iterdir()) == [], "the home folder is read-only in the pod"


def test_the_container_stays_ready_while_aws_refuses_everything(container, aws):
    aws.refused.add("111122223333")
    with container.running():
        eventually(lambda: "FilterLogEvents was refused" in ask(container, "read").text, 30)
        assert [container.probe(name) for name in PROBES] == [200, 200, 200]
        assert ask(container, "read", "/").status_code == 200
