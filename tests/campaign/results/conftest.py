from tests.campaign.preparation.conftest import cli, edit, folder  # noqa: F401
