"""A real browser for the tests that need one: `from tests.chromium import chromium  # noqa: F401`."""

import os
import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")


def unavailable(reason):
    """In CI a skip would hide that the pages were never tried, so there it is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason} CI must run the browser tests.")
    pytest.skip(reason)


@pytest.fixture(scope="module")
def chromium():
    """A Playwright `Browser`: the system's Chromium, or else the one that Playwright installed."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("Playwright is not installed: pip install '.[test]'.")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, (*NAMES, playwright.chromium.executable_path))), None)
        if path is None:
            unavailable("Chromium was not found. Install it, or run `playwright install chromium`.")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
