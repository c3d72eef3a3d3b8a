"""A campaign's database: the ledger, HITs, answers and alerts."""
