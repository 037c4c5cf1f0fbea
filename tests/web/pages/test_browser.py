import json
import re
import shutil
from dataclasses import replace
from itertools import combinations
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from denyline.demo.scribe import Caller
from tests.cast import ADMIN, CI, NODE, TERRAFORM, ago, denied, lately, working
from tests.core.diagnosis.causes.stories import LONG_AGO
from tests.ingest.samples import LINE

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)<script>\"'"
BROKEN_DATES_AND_IDS = r"""() => {
  const broken = [];
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("pre")) continue;
    for (const found of text.data.matchAll(/\d{4}-\d\d-\d\d|i-[0-9a-f]{17}/g)) {
      const range = new Range();
      range.setStart(text, found.index);
      range.setEnd(text, found.index + found[0].length);
      if (range.getClientRects().length > 1) broken.push(found[0]);
    }
  }
  return broken;
}"""
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-pings",
]
PAGES = [
    "incidents",
    "rollouts",
    "changes",
    "principals",
    "review",
    "migration",
    "events",
    "aws-auth",
    "preflight",
    "explain",
    "digest",
    "mutes",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, offline]) as launched:
            yield launched


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"], timezone_id="Asia/Tokyo") as context:
        page = context.new_page()
        page.complaints = []
        page.on("console", lambda message: message.type == "error" and page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        expect.set_options(timeout=30_000)
        yield page


def test_from_sign_in_to_a_copied_fix_by_keyboard(denyline, page):
    denyline.environment["DENYLINE_TOKEN"] = "secret"
    denyline.serve(command="demo")
    page.goto(denyline.url)
    page.get_by_label("Token").fill("secret")
    page.keyboard.press("Enter")
    page.locator("a.incident.critical", has_text="Removed from aws-auth").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Removed from aws-auth")
    for width in (390, 600, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(BROKEN_DATES_AND_IDS) == [], width
        assert page.locator("pre").evaluate_all("all => all.every(box => box.scrollHeight <= box.clientHeight)"), width
    page.locator(".command").first.get_by_role("button").press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("rows=$(kubectl")
    assert copied.endswith("; fi")
    page.locator("summary", has_text="Script").press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download fix.sh").press("Enter")
    assert copied.replace("\n", "\n# ") in download.value.path().read_text()
    refused = page.locator(".change a code").first
    name = refused.inner_text()
    refused.click()
    expect(page.get_by_role("heading", name="What it may do")).to_be_visible()
    page.get_by_role("searchbox", name="Find a person or a role").fill(name.upper())
    page.keyboard.press("Enter")
    expect(page.locator(".lead")).to_contain_text("refused at")
    page.get_by_role("link", name="Removed from aws-auth").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Removed from aws-auth")
    assert page.complaints == []


def test_the_timeline_shows_values_zooms_switches_zone_and_leads_to_the_incident(denyline, page):
    denyline.serve(command="demo")
    page.goto(denyline.url)
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    expect(page.locator(".timeline .meta")).to_contain_text("JST")
    page.locator(".plot").scroll_into_view_if_needed()
    box = page.locator(".plot").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.57, box["y"] + 130)
    expect(page.locator(".tip")).to_contain_text(re.compile(r"[1-9]\d* denied"))
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 130, steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"tz=Asia.*since=.*until="))
    expect(page.locator(".plot")).to_be_in_viewport(ratio=1)
    page.locator(".plot a:has(rect.denied)").nth(3).click()
    expect(page).to_have_url(re.compile(r"/incidents/\w+\?tz="))
    page.goto(f"{denyline.url}/docs")
    expect(page.get_by_text("/api/v1/report").first).to_be_visible()


def test_the_header_fits_and_no_label_covers_another(denyline, page):
    denyline.serve(command="demo")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        for since in ("24h", "7d"):
            page.goto(f"{denyline.url}/?since={since}")
            boxes = page.locator(".plot text:visible").evaluate_all("all => all.map(it => it.getBoundingClientRect())")
            assert len(boxes) >= 4
            assert not any(overlap(one, other) for one, other in combinations(boxes, 2)), (width, since)
        assert page.locator(".top nav").evaluate("nav => nav.scrollWidth <= nav.clientWidth")
        assert width == 390 or page.locator(".top").bounding_box()["height"] < 60
    expect(page.locator(".band-names .failed")).to_be_visible()


def overlap(one, other):
    across = one["left"] < other["right"] and other["left"] < one["right"]
    return across and one["top"] < other["bottom"] and other["top"] < one["bottom"]


def test_markup_in_every_log_field_stays_text_at_phone_width(denyline, page, log):
    victim = Caller(MARKUP, MARKUP, "victim", ("a",), MARKUP)
    author = replace(TERRAFORM, role=MARKUP, session=MARKUP, agent=MARKUP)
    log.aws_auth(lately(0), author, [f"- rolearn: |-\n    {victim.arn}\n  username: |-\n    {MARKUP}\n"])
    log.aws_auth(lately(10), author, [ADMIN, f"- rolearn: {CI.arn}\n  username: |-\n    {MARKUP}\n"])
    denied(log, victim, when=lately)
    log.deny(ago(5), None, MARKUP)
    log.grant(ago(5), replace(CI, username=MARKUP, groups=(MARKUP,)))
    log.request(ago(5), replace(victim, username=MARKUP), MARKUP, f"{MARKUP}/{MARKUP}/{MARKUP}", 403)
    log.describe_nodegroup(MARKUP, MARKUP, LONG_AGO)
    update = log.upgrade(ago(12), author, MARKUP, "Failed", [NODE])
    log.pod(ago(4), MARKUP, MARKUP, f"NoCredentialProviders {MARKUP}")
    log.save(denyline.folder / "logs")
    denyline.run("import", "logs")
    denyline.serve()
    page.set_viewport_size({"width": 375, "height": 700})
    incidents = [f"incidents/{incident['id']}" for incident in denyline.get("/incidents")["items"]]
    callers = [f"who?q={quote(MARKUP)}", f"principals/show?name={quote(victim.arn)}"]
    for path in ("", *PAGES, *incidents, *callers, f"rollouts/{update}"):
        assert page.goto(f"{denyline.url}/{path}").status == 200
        assert page.locator("main img, main script").count() == 0, path
        assert path in ("preflight", "explain", "mutes") or "<img src=x" in page.locator("main").inner_text(), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
    assert page.complaints == []


def drop(page, name, text):
    make = "([name, text]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all }"
    page.locator("form.card").dispatch_event("drop", {"dataTransfer": page.evaluate_handle(make, [name, text])})


def test_a_paste_and_its_files_outlast_errors_answers_and_the_header(denyline, page):
    denyline.serve()
    page.goto(f"{denyline.url}/explain")
    drop(page, "notes.txt", "milk and eggs")
    page.get_by_role("button", name="Explain without storing").click()
    expect(page.get_by_role("alert").filter(has_text="notes.txt: it holds no log")).to_be_visible()
    drop(page, "denied.log", LINE)
    expect(page.get_by_text("notes.txt, denied.log")).to_be_visible()
    page.locator("textarea").fill(f"Error: {MARKUP}")
    page.get_by_role("button", name="Explain without storing").click()
    expect(page.get_by_role("heading", name="No cause found in the pasted text")).to_be_visible()
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    expect(page.locator(".facts")).to_contain_text("JST")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Stored 1 new record")).to_be_visible()
    page.get_by_role("button", name="Explain without storing").click()
    page.get_by_role("link", name="role/ci").click()
    expect(page.locator(".lead")).to_contain_text("refused")
    page.get_by_role("link", name="Plan", exact=True).click()
    page.locator("textarea").fill("mapRoles: |")
    page.get_by_label("Time zone").select_option("")
    expect(page.get_by_role("link", name="Migration")).to_have_attribute("href", "/migration")
    expect(page.locator("textarea")).to_have_value("mapRoles: |")
    assert page.complaints == []


def test_pasting_muting_preflight_and_a_page_that_refreshes_itself(denyline, page, log):
    working(log, CI)
    files = log.save(denyline.folder / "logs")
    denyline.serve()
    page.goto(f"{denyline.url}/explain")
    page.get_by_role("textbox").first.fill(LINE)
    page.get_by_role("button", name="Explain without storing").click()
    expect(page.get_by_role("heading", name="Not mapped")).to_be_visible()
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("from 3 files")).to_be_visible()
    page.goto(f"{denyline.url}/preflight")
    page.get_by_label("Switch the mode").select_option("API")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("This would lock out role/ci")).to_be_visible()
    page.goto(f"{denyline.url}/mutes?cause=access-lost")
    page.get_by_label("Reason").fill("planned")
    page.get_by_role("button", name="Mute").click()
    page.get_by_role("button", name="Unmute").click()
    expect(page.get_by_text("Nothing is muted.")).to_be_visible()
    page.clock.install()
    page.goto(denyline.url)
    denyline.run("import", "-", stdin=LINE.replace("role/ci", "role/newcomer"))
    page.clock.fast_forward(16_000)
    expect(page.get_by_text("role/newcomer").first).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 400})
    page.get_by_role("heading", name="Sources and gaps").dblclick(position={"x": 9, "y": 9})
    page.clock.fast_forward(16_000)
    expect(page.get_by_text("Refreshing is paused")).to_be_in_viewport()
    expect(page).to_have_title(re.compile("^⚠ Out of date"))
    page.evaluate("getSelection().empty()")
    page.clock.fast_forward(16_000)
    expect(page).to_have_title(re.compile("^[^⚠]*$"))
    page.locator("a[href^='/incidents/']:not(svg *)").first.click()
    as_of = page.locator("#as-of").inner_text()
    page.wait_for_load_state()
    denyline.stop()
    page.keyboard.press("End")
    page.clock.fast_forward(31_000)
    expect(page.get_by_text(f"What you see is out of date: it is from {as_of}")).to_be_in_viewport()
    expect(page).to_have_title(re.compile("^⚠ Out of date"))


def test_preflight_of_a_plan_file_shows_what_is_lost_and_keeps_the_plan_to_itself(denyline, page, log):
    working(log, CI, when=lately)
    log.save(denyline.folder / "logs")
    denyline.run("import", "logs")
    denyline.serve()
    rows = f"- rolearn: {CI.arn}\n  username: ci\n  groups: [system:masters]\n"
    config_map = {"metadata": [{"name": "aws-auth", "namespace": "kube-system"}], "data": {"mapRoles": rows}}
    change = {"actions": ["update"], "before": config_map | {"data": {"mapRoles": "[]"}}, "after": config_map}
    resource = {"address": MARKUP, "type": "kubernetes_config_map_v1", "change": change}
    plan = denyline.folder / "plan.json"
    plan.write_text(json.dumps({"variables": {"password": {"value": "hunter2"}}, "resource_changes": [resource]}))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{denyline.url}/preflight")
    page.get_by_label("Terraform plan file").set_input_files(plan)
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".lead")).to_contain_text("This would lock out role/admin")
    expect(page.locator(".change", has_text="role/admin").locator(".removed")).to_contain_text("system:masters")
    expect(page.locator(".change", has_text="new admin").locator(".added")).to_contain_text("system:masters")
    expect(page.get_by_role("listitem")).to_have_text(f"{MARKUP} (update)")
    expect(page.locator("tr", has_text="aws-auth")).to_contain_text(re.compile(r"ago\s+depends on it"))
    assert "hunter2" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_label("Terraform plan file").set_input_files(plan)
    page.get_by_label("Meant to lose access").fill(ADMIN.arn)
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("It loses access, as intended.")).to_be_visible()
    assert page.complaints == []
