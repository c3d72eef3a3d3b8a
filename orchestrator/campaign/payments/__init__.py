"""Fair pay, and the audit of what was paid."""
