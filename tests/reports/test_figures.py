from orchestrator.questions import Estimate
from orchestrator.reports.figures import figures


def test_a_share_has_the_same_digits_in_status_and_in_the_report():
    for share in (at / 2000 for at in range(2001)):
        estimates = {"precision": Estimate(share, share, share)}
        (plain,), (percent,) = figures(estimates, {}, ".3f"), figures(estimates, {})
        assert int(plain.value.replace(".", "")) == int(percent.value.replace(".", "").rstrip("%"))
