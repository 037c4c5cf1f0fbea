import pytest

from denyline.terminal.aws_auth import show_last_good


@pytest.mark.parametrize(
    ("is_in_force", "last_line"),
    [(True, "Why."), (False, "To put it back, save it as aws-auth-last-good.yaml and run: kubectl")],
)
def test_only_a_version_that_is_not_in_force_is_offered_to_be_put_back(capsys, is_in_force, last_line):
    version = {"summary": "A write", "at": "2026-03-10T12:00:00Z", "manifest": ""}
    effects = {"would_regain": [], "would_drop": [], "cautions": []}
    show_last_good({"version": version, "summary": "Why.", "command": "kubectl", "is_in_force": is_in_force, **effects})
    assert capsys.readouterr().err.splitlines()[-1] == last_line
