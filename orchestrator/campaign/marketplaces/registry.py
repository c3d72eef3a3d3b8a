"""The kinds of marketplace, by the name that `marketplace.kind` gives them. Only the one in use is loaded."""

MARKETPLACES = {
    "simulated": "orchestrator.campaign.marketplaces.simulated:Simulated",
    "self-hosted": "orchestrator.campaign.marketplaces.self_hosted:SelfHosted",
    "prolific": "orchestrator.campaign.marketplaces.prolific:Prolific",
    "mturk-sandbox": "orchestrator.campaign.marketplaces.amazon:AmazonSandbox",
    "mturk": "orchestrator.campaign.marketplaces.amazon:Amazon",
}
