"""Serves the demo's cluster, with its outage and its blocked drain still going on, for trying the product by hand."""

import argparse
import contextlib
import time

from denyline.demo.drain import add_blocked_drain, refuse_prometheus
from denyline.demo.scribe import REGION, node
from denyline.demo.story import APPS, MERGER, ON_CALL, SYSTEM, Story
from denyline_core.common.times import utc_now
from tests.fake_aws import FakeAws

argparse.ArgumentParser(description=__doc__).parse_args()
story = Story(utc_now())
aws, log = FakeAws(), story.tell()
add_blocked_drain(story)
log.aws_auth(utc_now(), MERGER, [node(SYSTEM, 0), ON_CALL])
print(f"export AWS_ENDPOINT_URL={aws.url} AWS_ACCESS_KEY_ID=x AWS_SECRET_ACCESS_KEY=x AWS_DEFAULT_REGION={REGION}")
print(f"# then: denyline serve --cluster {log.cluster}", flush=True)
with contextlib.suppress(KeyboardInterrupt):
    while True:
        aws.load(log)
        time.sleep(5)
        log.deny(utc_now(), node(APPS, 40))
        refuse_prometheus(log, utc_now())
