"""The interface that a campaign needs of a marketplace. `orchestrator.marketplaces` implements it."""
