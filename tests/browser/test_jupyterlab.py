"""The same widgets with a kernel behind them."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CELLS = [
    "from IPython.display import display\nfrom samevoice import widgets\n"
    "explorer = widgets.ThresholdExplorer([0, 1, 2, 3, 2.5, 4], [0, 0, 0, 0, 1, 1])\n"
    "recorder = widgets.Recorder()\ndisplay(explorer, recorder)",
    "print('kernel has', explorer.threshold, [len(wave) > 8000 for wave in recorder.waves()])\n"
    "explorer.threshold = 1.75",
]


@pytest.fixture
def notebook_address(tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, CELLS)), metadata=kernel
    )
    nbformat.write(notebook, tmp_path / "test.ipynb")
    token = secrets.token_hex()
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("RUNTIME", "CONFIG", "DATA")
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | private | {"JUPYTER_TOKEN": token},
    )
    try:
        for _ in range(600):
            if list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
                break
            time.sleep(0.1)
        (described,) = tmp_path.glob("RUNTIME/jpserver-*.json")
        port = json.loads(described.read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/test.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(30)


def test_widgets_sync_both_ways(visit, notebook_address, clips):
    page = visit(notebook_address, viewport={"width": 1200, "height": 1400})
    page.set_default_timeout(90_000)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )

    def run_cell(index):
        page.locator(".jp-Cell .cm-content").nth(index).click()
        page.keyboard.press("Control+Enter")

    run_cell(0)
    threshold = page.get_by_role("slider", name="Threshold")
    threshold.press("Home")
    lowest = float(threshold.get_attribute("aria-valuetext"))

    recorder = page.locator("[data-widget=recorder]")
    recorder.get_by_role("button", name="Record").click()
    recorder.get_by_role("button", name="Stop").wait_for()
    page.wait_for_timeout(1500)
    recorder.get_by_role("button", name="Stop").click()
    expect(recorder).to_contain_text("Clips so far: 1")
    recorder.locator("input[type=file]").set_input_files(clips["path"][0])
    expect(recorder).to_contain_text("Clips so far: 2")
    page.wait_for_timeout(500)

    run_cell(1)
    printed = page.locator(".jp-OutputArea-output", has_text="kernel has").inner_text()
    assert float(printed.split()[2]) == pytest.approx(lowest) and "[True, True]" in printed
    expect(threshold).to_have_attribute("aria-valuetext", "1.75")
    expect(page.locator('[data-readout="False accepts"]')).to_have_text("50.00 %")
