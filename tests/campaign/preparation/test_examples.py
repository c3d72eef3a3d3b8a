import runpy
import shutil

from tests.campaign.preparation.conftest import CONFIG


def test_the_example_data_is_what_its_generator_writes(folder):
    shutil.rmtree(folder / "data")
    runpy.run_path("generate.py", run_name="__main__")
    written, kept = (
        {path.relative_to(root): path.read_text() for path in root.glob("data/*/*")} for root in (folder, CONFIG)
    )
    assert written == kept
