import re
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import typer.main

from denyline.cli import app
from docs import generate
from tests.harness import client_for

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


@pytest.mark.parametrize(("path", "text"), generate.pages().items(), ids=lambda value: getattr(value, "name", ""))
def test_every_command_setting_and_cause_is_documented(path, text):
    assert path.read_text("utf-8") == text, "run: make docs"
    assert not re.search(r"\| None \||\*\* \|", text), "something has no description"


def test_every_route_is_documented(store):
    routes = [path.removeprefix("/api/v1") for path in client_for(store).get("/openapi.json").json()["paths"]]
    assert [route for route in routes if f"{route}`" not in (ROOT / "docs" / "api.md").read_text("utf-8")] == []


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them: a heading that repeats gets -1, -2 and so on."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{repeat}" if repeat else slug for slug, count in slugs.items() for repeat in range(count)}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_every_link_in_the_docs_leads_to_a_file_and_a_heading():
    links = [(link, page) for page in PAGES for link in re.findall(r"\]\(([^)]+)\)", prose_of(page))]
    assert [f"{page.name}: {link}" for link, page in links if not leads_somewhere(link, page)] == []


def test_the_docs_use_only_flags_that_exist():
    flags = {
        flag
        for _, command in generate.leaves(typer.main.get_command(app))
        for option in command.params
        for flag in option.opts
    }
    for page in PAGES:
        text = page.read_text("utf-8")
        used = {
            flag
            for line in re.findall(r"(?<![/\w-])denyline [^`|#\n]*", text)
            for flag in re.findall(r"--[\w-]+", line)
        }
        assert used <= flags


def test_the_wheel_holds_every_file_of_the_five_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    files = (path for path in ROOT.glob("*/denyline*/**/*") if path.is_file() and path.suffix != ".pyc")
    wanted = {
        "/".join(path.relative_to(ROOT).parts[1:])
        for path in files
        if path.relative_to(ROOT).parts[0] in ("app", "web", "ingest", "queries", "core")
    }
    assert len({name.partition("/")[0] for name in wanted}) == 5
    assert wanted <= set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())


def test_the_maintainers_pages_name_only_files_that_exist():
    text = "".join(
        (ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in ("architecture", "upkeep", "contributing")
    )
    named = re.findall(r"`([\w/]+(?:\.py|\.sql|\.html|/))`", text)
    folders = ("app", "web", "ingest", "queries", "core", "tests")
    paths = [f"/{path.relative_to(ROOT)}" for folder in folders for path in (ROOT / folder).rglob("*")] + ["/tests"]
    missing = [name for name in named if not any(path.endswith(f"/{name.rstrip('/')}") for path in paths)]
    assert missing == ["sts_region_disabled.py"]


def test_no_class_name_is_defined_twice():
    sources = (path for folder in ("app", "web", "ingest", "queries", "core") for path in (ROOT / folder).rglob("*.py"))
    names = Counter(name for path in sources for name in re.findall(r"(?m)^class (\w+)", path.read_text("utf-8")))
    assert [name for name in names if names[name] > 1] == []
