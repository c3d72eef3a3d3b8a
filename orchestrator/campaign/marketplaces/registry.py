"""The kinds of marketplace, by the name that `marketplace.kind` gives them. Only the one in use is loaded."""

MARKETPLACES = {
    "simulated": "orchestrator.marketplaces.simulated:Simulated",
    "self-hosted": "orchestrator.marketplaces.self_hosted:SelfHosted",
    "prolific": "orchestrator.marketplaces.prolific.kind:Prolific",
    "mturk-sandbox": "orchestrator.marketplaces.mturk.amazon:AmazonSandbox",
    "mturk": "orchestrator.marketplaces.mturk.amazon:Amazon",
    "solo": "orchestrator.marketplaces.solo:Solo",
}

# What `Campaign.rehearse` runs. Prolific has no sandbox, so its package brings a stand-in.
REHEARSAL = "orchestrator.marketplaces.prolific.stand_in.rehearsal:rehearse"
TEST_STUDY = "orchestrator.marketplaces.prolific.recruiting.trial:run_trial"
