"""Language models in a campaign: consent to send, the calls, and their opinions."""
