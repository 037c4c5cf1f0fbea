"""The Prometheus rules, the Grafana dashboard and the manual, against a real scrape."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from tests.cast import STRANGER, ago
from tests.harness import client_for
from tests.release.story import failed_upgrade
from tests.web.metrics.scraping import DEPLOY, needs_promtool, promtool, samples_in, scrape

DASHBOARD = json.loads((DEPLOY / "grafana-dashboard.json").read_text("utf-8"))
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
(GROUP,) = yaml.safe_load((DEPLOY / "prometheus-rules.yml").read_text("utf-8"))["groups"]
ADDED_BY_PROMETHEUS = {"job", "instance"}


def labels_used(query, template):
    names = re.findall(r"(\w+)(?:=~|!~|!=|=)\"", query)
    for grouping in re.findall(r"\b(?:by|on) \(([^)]*)\)", query):
        names += grouping.split(", ")
    names += re.findall(r"\{\{ ?(?:\$labels\.)?(\w+)", template)
    return set(names) - ADDED_BY_PROMETHEUS


def test_every_metric_and_label_that_is_used_is_scraped(store, aws, sync, log, receiver):
    # A metric shows its labels only once it has a sample.
    failed_upgrade(log).deny(ago(5), STRANGER)
    aws.load(log)
    sync()
    assert client_for(store, webhook_url=receiver.url).post("/api/v1/digest/send").is_success
    scraped = defaultdict(set)
    for sample in samples_in(scrape(store)):
        scraped[sample.name].update(sample.labels)

    uses = [(target["expr"], target["legendFormat"]) for target in TARGETS]
    uses += [(rule["expr"], rule["annotations"]["summary"]) for rule in GROUP["rules"]]
    for query, template in uses:
        metrics = set(re.findall(r"denyline_\w+", query))
        assert metrics, query
        assert metrics <= scraped.keys(), query
        assert labels_used(query, template) <= set().union(*(scraped[metric] for metric in metrics)), query
        for metric, selector in re.findall(r"(denyline_\w+)(\{.*?\})", query):
            assert labels_used(selector, "") <= scraped[metric], query

    _, clusters = DASHBOARD["templating"]["list"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", clusters["query"]).groups()
    assert label in scraped[metric]

    manual = (DEPLOY.parent / "docs" / "monitoring.md").read_text("utf-8")
    named = [*scraped, *(rule["alert"] for rule in GROUP["rules"])]
    assert [name for name in named if f"`{name}`" not in manual] == []


@needs_promtool
def test_the_rules_fire_when_they_should():
    promtool("check", "rules", DEPLOY / "prometheus-rules.yml")
    promtool("test", "rules", Path(__file__).with_name("rule_cases.yml"))


def without_variables(query):
    return query.replace("$cluster", ".+").replace("$__rate_interval", "5m").replace("$__range", "1d")


@needs_promtool
def test_every_query_of_the_dashboard_parses(tmp_path):
    rules = [{"record": f"q{n}", "expr": without_variables(target["expr"])} for n, target in enumerate(TARGETS)]
    (tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


@needs_promtool
def test_the_top_panels_tell_unknown_from_zero(tmp_path):
    series = {f'denyline_cluster_info{{cluster="{name}"}}': "1" for name in ("fine", "hurt", "unseen")}
    series['denyline_cluster_visible{cluster="fine",topic="incidents"}'] = "1"
    series['denyline_cluster_visible{cluster="unseen",topic="incidents"}'] = "0"
    for name in ("fine", "unseen"):
        series[f'denyline_open_incidents_by_cause{{cluster="{name}",cause="c",severity="info"}}'] = "5"
    for metric in ("denyline_latent_faults", "denyline_failing_rollouts"):
        series[f'{metric}{{cluster="fine"}}'] = "0"
    for metric in ("denyline_open_incidents_by_cause", "denyline_latent_faults", "denyline_failing_rollouts"):
        series[f'{metric}{{cluster="hurt",cause="c",severity="warning"}}'] = "2"

    shown = {"fine": 0, "hurt": 2, "unseen": -1}
    expected = [{"labels": f'{{cluster="{name}"}}', "value": value} for name, value in shown.items()]
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": value} for name, value in series.items()],
        "promql_expr_test": [
            {"expr": without_variables(target["expr"]), "exp_samples": expected} for target in TARGETS[:3]
        ],
    }
    (tmp_path / "case.yml").write_text(json.dumps({"tests": [case]}))
    promtool("test", "rules", tmp_path / "case.yml")


@pytest.mark.parametrize("panel", DASHBOARD["panels"], ids=lambda panel: panel["title"])
def test_a_panel_without_data_is_not_green(panel):
    assert panel["datasource"]["uid"] == "${datasource}"
    defaults = panel["fieldConfig"]["defaults"]
    assert defaults["noValue"] == "No data"
    if panel["type"] != "timeseries":
        # Grafana draws "No data" in the colour of the first step, and a range query would show an old value.
        assert defaults["thresholds"]["steps"][0] == {"color": "text", "value": None}
        assert all(target["instant"] for target in panel["targets"])
