"""What the market's browser tests share."""

import pytest

PATIENCE_MS = 90_000  # a busy machine must not fail a test


@pytest.fixture
def visit(chromium):
    """Opens a link in a browser profile of its own."""
    contexts = []

    def visit(link, **options):
        contexts.append(chromium.new_context(**options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.goto(link)
        return page

    yield visit
    for context in contexts:
        context.close()


def task_of(page):
    return page.frame_locator("iframe")


def start(page):
    page.get_by_role("button", name="Start").first.click()
    task_of(page).locator("#progress", has_text="answered").wait_for()
