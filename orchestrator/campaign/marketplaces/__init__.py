"""The kinds of marketplace. Each is a table of settings that knows how to connect."""
