import json
import time
from hashlib import sha256

import pytest

from denyline_core.common.errors import UnreachableError
from denyline_ingest.aws.clients import Aws
from denyline_ingest.aws.target import Login
from tests.cast import CI, ago, denied, lately

LOGS = ("authenticator", "audit")


def test_another_account_is_reached_through_a_role_and_its_external_id(sync, store, aws, log):
    log.deny(ago(2), CI)
    aws.load(log, "444455556666")
    aws.external_id = "secret"
    reader = {"name": "shop", "role": "arn:aws:iam::444455556666:role/reader"}
    with pytest.raises(UnreachableError, match="external id"):
        sync(sources=LOGS, settings={"clusters": [reader]})
    assert sync(sources=LOGS, settings={"clusters": [reader | {"external_id": "secret"}]}).stored == 3


def test_calls_stay_under_the_set_rate(sync, aws, log):
    denied(log, CI, 0, 10, when=lately)
    aws.load(log).logs.page_events = 1
    started = time.monotonic()
    sync(since="1h", sources=LOGS, settings={"log_calls_per_second": 20})
    times = [moment for moment, _, service, _ in aws.calls if service == "logs"]
    assert len(times) > 20
    assert all(moment - started >= number / 20 for number, moment in enumerate(times))


def test_a_call_from_before_the_account_was_known_still_counts(aws):
    clients, login = Aws(log_calls_per_second=4), Login()
    logs = clients.client(login, "logs")
    started = time.monotonic()
    logs.describe_log_groups(logGroupNamePrefix="/aws/eks/")
    clients.note_account(login, "111122223333")
    logs.describe_log_groups(logGroupNamePrefix="/aws/eks/")
    assert time.monotonic() - started >= 1 / 4


def test_a_role_with_no_credentials_to_assume_it_is_explained(sync, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    reader = {"name": "shop", "role": "arn:aws:iam::444455556666:role/reader"}
    with pytest.raises(UnreachableError, match=f"no AWS credentials with which to assume {reader['role']}"):
        sync(settings={"clusters": [reader]})


def test_a_profile_from_aws_login_is_used_and_its_loss_is_explained(sync, aws, monkeypatch, tmp_path):
    session = "arn:aws:iam::444455556666:user/ops"
    (tmp_path / "config").write_text(f"[profile ops]\nlogin_session = {session}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    with pytest.raises(UnreachableError, match="Run: aws login --profile ops"):
        sync(profile="ops")

    keys = {"accessKeyId": "444455556666", "secretAccessKey": "x", "sessionToken": "x", "accountId": "444455556666"}
    token = {"accessToken": keys | {"expiresAt": "2999-01-01T00:00:00Z"}}
    token |= dict.fromkeys(["refreshToken", "dpopKey", "clientId"], "x")
    (tmp_path / f"{sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(token))
    assert Aws().account_of(Login(profile="ops")) == "444455556666"
