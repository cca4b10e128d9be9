"""The example notebook runs, and shows what it says it does."""

import json
import subprocess
import sys

import nbformat

from tests.support import FIXTURES, ROOT

# IPython takes over the interpreter that it runs in, so it gets one of its own.
RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell

shell, shown = InteractiveShell.instance(), []
for source in json.load(sys.stdin):
    outcome = shell.run_cell(source)
    outcome.raise_error()
    value = outcome.result
    shown.append(value.to_json() if hasattr(value, "layout") else
                 shell.display_formatter.format(value)[0].get("text/html"))
json.dump(shown, open("shown.json", "w"))
"""


def test_the_tour_runs(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    (folder := tmp_path / "examples").mkdir()
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PLOTLY_RENDERER", "json")  # Outside a notebook, plotly opens a browser.
    cells = json.dumps([cell.source for cell in notebook.cells if cell.cell_type == "code"])
    result = subprocess.run(
        [sys.executable, "-c", RUN_CELLS], input=cells, cwd=folder, text=True, capture_output=True
    )
    assert result.returncode == 0, result.stderr

    summary, heat_map, *_ = json.loads((folder / "shown.json").read_text())
    assert "<li><b>Rank 2 " in summary
    assert json.loads(heat_map)["data"][0]["type"] == "heatmap"
    assert (folder / "report.html").is_file()
