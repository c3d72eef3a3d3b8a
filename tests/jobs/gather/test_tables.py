from orchestrator.jobs.gather.settings import GatherSettings
from orchestrator.jobs.gather.tables import read_domain


def test_a_value_is_one_however_it_is_typed(tmp_path):
    path = tmp_path / "domain.csv"
    rows = "Québec,1.2\nQue\u0301bec,12\nQuébec.,12\nＱｕéｂｅｃ,12\nTotal,\n"
    path.write_text("province,ward\n" + rows, encoding="utf-8")
    domain = read_domain(GatherSettings(entity="shop", domain=path, attributes={"place": ["province", "ward"]}))
    assert domain.hierarchies[0].paths == [(), ("Québec",), ("Québec", "1.2"), ("Québec", "12")]
