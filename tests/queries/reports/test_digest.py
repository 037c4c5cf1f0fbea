from dataclasses import replace

from denyline.demo.scribe import Caller
from denyline_core.common.times import DAY, SECOND, Span
from denyline_queries.reports import digest
from denyline_queries.tables import clusters
from tests.cast import CI, NOON, STRANGER, at, denied, outage
from tests.harness import store_story


def digest_at(store, end):
    with store.read() as db:
        return digest.digest(db, clusters.all_clusters(db), Span(end - DAY, end), end)


def test_the_digest_leads_with_what_needs_action_and_gives_noise_one_line(store, log):
    outage(log)
    log.grant(at(500), CI)
    for minute in range(-2400, 400, 200):
        for caller in (STRANGER, Caller("scanner"), replace(CI, role="worsening")):
            log.deny(at(minute), caller)
    denied(log, replace(CI, role="worsening"), 100, 30)
    store_story(store, log)
    sections = {section.title: [line.text for line in section.lines] for section in digest_at(store, at(500)).sections}
    assert list(sections) == ["New incidents", "Worse than before", "What we could not see", "Chronic noise"]
    assert "role/nodes" in sections["New incidents"][0]
    assert "role/terraform (run-7) updated aws-auth" in sections["New incidents"][0]
    assert "from 7 to 36 denials" in sections["Worse than before"][0]
    assert [text[:19] for text in sections["Chronic noise"]] == ["2 chronic incidents"]
    assert "Incidents: 1 new and 1 worse, not counting 2 chronic incidents." in digest_at(store, at(500)).headline


def test_a_day_that_was_half_read_is_not_called_quiet(store, log):
    log.grant(at(-720), CI)
    log.grant(at(0), CI)
    store_story(store, log)
    assert (
        digest_at(store, NOON).headline
        == "No new incident in what was read. The authenticator log was read for 50% of the time."
    )


def test_the_digest_counts_and_names_only_the_denials_of_its_period(store, log):
    for second in range(20):
        log.deny(at(-2) + second * SECOND, STRANGER)
    for minute in (5, 10, 15):
        log.deny(at(minute), STRANGER)
    store_story(store, log)
    assert "20 denials in this period, 23 in all" in digest_at(store, NOON).sections[0].lines[0].text


def test_the_digest_counts_more_incidents_than_it_lists_and_says_when_it_stopped_counting(store, log, monkeypatch):
    for number in range(3):
        denied(log, Caller(f"stranger-{number}"))
    store_story(store, log)
    monkeypatch.setattr(digest, "MAX_LISTED", 1)
    assert len(digest_at(store, at(30)).incidents) == 1
    assert digest_at(store, at(30)).headline.startswith("Incidents: 3 new.")
    monkeypatch.setattr(digest, "MAX_COUNTED", 2)
    assert digest_at(store, at(30)).headline.startswith("Incidents: at least 2 new.")


def test_noise_is_not_said_to_go_on_after_the_log_ends(store, log):
    for minute in range(-2400, 400, 200):
        log.deny(at(minute), STRANGER)
    store_story(store, log)
    (noise,) = digest_at(store, at(500) + DAY).sections[-1].lines
    assert noise.text.startswith("1 chronic incident had no denial in what was read")
