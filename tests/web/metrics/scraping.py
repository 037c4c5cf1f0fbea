"""Reading a scrape, and running promtool."""

import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import client_for

DEPLOY = Path(__file__).parents[3] / "deploy"

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus' promtool")


def promtool(*arguments, stdin=""):
    done = subprocess.run(["promtool", *arguments], input=stdin, text=True, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(store):
    return client_for(store).get("/metrics").text


def samples_in(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def values_of(text, metric, *labels):
    """By the values of these labels. One that a sample lacks is None."""
    return {tuple(map(sample.labels.get, labels)): sample.value for sample in samples_in(text) if sample.name == metric}
