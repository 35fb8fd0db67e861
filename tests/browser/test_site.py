from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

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


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", PAGES)
def test_our_content_is_accessible(visit, site, name, scheme):
    page = visit((site / name).as_uri(), color_scheme=scheme)
    for holder in page.locator("div[id^=sv-]").all():
        holder.locator(".sv").wait_for()
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.evaluate("document.getAnimations().forEach(fade => fade.finish())")
    found = Axe().run(page, "article.bd-article").response["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    assert {
        rule["id"]: rule["nodes"][0]["html"] + rule["nodes"][0]["failureSummary"]
        for rule in serious
    } == {}
    for image in page.locator("article img").all():  # Sphinx's fallback is the file's name
        assert len(image.get_attribute("alt").split()) >= 6


def test_every_link_inside_the_site_leads_somewhere(site):
    pages = {
        site / name: BeautifulSoup((site / name).read_text("utf-8"), "html.parser")
        for name in PAGES
    }
    for path, page in pages.items():
        for link in page.select("article a[href]"):
            address = urlsplit(link["href"])
            if not address.scheme:
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.is_file(), f"{path.name}: {link['href']}"
                assert not address.fragment or pages[target].find(id=address.fragment), link


def test_launch_buttons_follow_the_address(site):
    address = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))["repository"]["url"]
    text = (site / "notebooks" / "01_same_voice.html").read_text("utf-8")
    assert ("mybinder.org" in text) == ("colab.research.google.com" in text) == bool(address)


def test_the_fast_path_has_every_short_line_and_a_lead_figure(visit, site):
    sources = [path.read_text("utf-8") for path in ROOT.glob("notebooks/*.py")]
    page = visit((site / "book" / "fast_path.html").as_uri())
    assert page.locator("article blockquote").count() == "".join(sources).count("**In short:**")
    assert page.locator("article .cell_output").count() == len(sources)
