from tests.market.conftest import place  # noqa: F401
