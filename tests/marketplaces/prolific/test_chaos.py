from testbed.prolific_chaos import run_chaos


def test_the_money_rules_hold_through_faults_kills_and_drop_outs(tmp_path):
    faults = run_chaos(tmp_path, seed=1, steps=40)
    assert faults["SIGKILL"] and faults["drop-out"] and faults["lost reply"]
    assert faults["return after handing in"] and faults["adjustment on Prolific's site"]


def test_an_adjustment_payment_is_remembered_when_the_state_is_lost(tmp_path):
    faults = run_chaos(tmp_path, seed=1001, steps=40)
    assert faults["adjustment on Prolific's site"] and faults["lost state"]
