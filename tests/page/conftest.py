import pytest

from tests.support.browser import browsing


@pytest.fixture(scope="package")
def visit():
    """Opens a page, in the one Chromium that these tests share."""
    with browsing() as open_page:
        yield open_page
