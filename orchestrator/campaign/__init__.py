"""The tick, the scheduler, the ledger and the store."""
