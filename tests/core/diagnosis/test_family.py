import re
import shutil
import sys
from pathlib import Path

import pytest

import denyline_core
from denyline_core.diagnosis.causes import CAUSES, FAMILIES

ROOT = Path(__file__).parents[3]
FOLDER = Path(denyline_core.__file__).parent / "diagnosis" / "causes"


def test_every_cause_that_is_declared_is_listed_in_its_family():
    declared = {path for path in FOLDER.rglob("*.py") if re.search(r"(?m)^@cause\(", path.read_text())}
    listed = {Path(sys.modules[cause.rule.__module__].__file__) for family in FAMILIES for cause in family.causes}
    assert declared == listed


@pytest.mark.parametrize("cause", CAUSES.values(), ids=CAUSES)
def test_a_cause_is_in_the_file_that_its_id_names(cause):
    assert cause.rule.__module__.endswith("." + cause.id.replace("-", "_"))


def test_the_manuals_new_pod_cause_takes_one_file_and_one_line(denyline, tmp_path):
    manual = (ROOT / "docs" / "contributing.md").read_text()
    source, name = re.search(r"```python\n(.*?^def (\w+)\(case: PodCase\).*?)```", manual, re.S | re.M).groups()
    core = Path(shutil.copytree(FOLDER.parents[1], tmp_path / "core" / "denyline_core"))
    pods = core / "diagnosis" / "causes" / "pods"
    (pods / f"{name}.py").write_text(source)
    family = (pods / "__init__.py").read_text()
    (pods / "__init__.py").write_text(family.replace("__name__,", f'__name__, "{name}",'))
    denyline.starts_afresh = True
    denyline.environment["PYTHONPATH"] = ":".join([str(core.parent), *sys.path])
    ordinary = "2026-03-10T12:00:00Z INFO served a page\n" * 1000
    error = "2026-03-10T12:00:01Z ERROR RegionDisabledException: STS is not activated in this region\n"
    report = denyline.json("explain", "-", stdin=ordinary + error + ordinary)
    assert [incident["cause"] for incident in report["incidents"]] == ["sts-region-disabled"]
