"""The kinds of marketplace, by the name that `marketplace.kind` gives them. Only the one in use is loaded."""

MARKETPLACES = {
    "simulated": "orchestrator.marketplaces.simulated:Simulated",
    "self-hosted": "orchestrator.marketplaces.self_hosted:SelfHosted",
    "prolific": "orchestrator.marketplaces.prolific.settings:Prolific",
    "mturk-sandbox": "orchestrator.marketplaces.mturk.amazon:AmazonSandbox",
    "mturk": "orchestrator.marketplaces.mturk.amazon:Amazon",
}
