import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.projects import tool_environment
from tests.random_models import dense_vote_model
from tests.report.pages import Page

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def test_the_flow_runs_from_a_wheel_made_from_the_sdist(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    unwanted = shutil.ignore_patterns("__pycache__")
    for folder in SETTINGS["package-dir"].values():
        shutil.copytree(ROOT / folder, source / folder, ignore=unwanted)
    expected = {
        Path(*package.split("."), path.relative_to(source / folder))
        for package, folder in SETTINGS["package-dir"].items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)

    def python(*arguments):
        environment = tool_environment("icarus") | {"PYTHONPATH": str(site)}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    python("-m", "build", "--no-isolation", source)
    (wheel,) = (source / "dist").glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "-t", site, wheel)
    assert not {path for path in expected if not (site / path).is_file()}

    assert python("-c", "import lut2hw; print(lut2hw.__file__)").startswith(str(site))
    dense_vote_model(0, 12, 3, 4).save(tmp_path / "m.lut2hw")
    (tmp_path / "all.yaml").write_text("import: m.lut2hw\nbuild: icebreaker\nexport: m.c\n")
    assert "Timing met" in python("-m", "lut2hw", "run", "all.yaml")
    report = json.loads((tmp_path / "out/all/reports/run.json").read_text())
    assert (tmp_path / "out/all" / report["build"]["bitstream"]).is_file()
    page = Page((tmp_path / report["page"]).read_text(encoding="utf-8"))
    assert {"simulated and proved", f"{report['build']['fmax_mhz']:.1f} MHz"} <= page.texts
    assert all(report[step] for step in ("passed", "build", "verification", "proof", "synthesis"))
    assert (site / "lut2hw/py.typed").is_file()
