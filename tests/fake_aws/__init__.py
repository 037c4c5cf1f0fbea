"""AWS on loopback, for real boto3 clients. It misbehaves on request, in the ways that the real one is known to."""

from tests.fake_aws.server import FakeAws

__all__ = ["FakeAws"]
