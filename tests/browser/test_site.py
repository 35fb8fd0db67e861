from pathlib import Path

import pytest

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).with_suffix(".html").as_posix()
    for path in sorted([*ROOT.glob("notebooks/*.py"), *ROOT.glob("book/**/*.md")])
]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_small_clean_and_fits_a_dark_phone(visit, site, name):
    assert (site / name).stat().st_size <= 3e6
    page = visit(
        (site / name).as_uri(), viewport={"width": 380, "height": 800}, color_scheme="dark"
    )
    holders = page.locator("div[id^=sv-]")
    for index in range(holders.count()):
        holders.nth(index).locator(".sv").wait_for()
    assert page.locator(".output.stderr, .output.traceback").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    for box in page.locator(".sv").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
        assert int(box.evaluate("box => getComputedStyle(box).color")[4:].split(",")[0]) > 150
