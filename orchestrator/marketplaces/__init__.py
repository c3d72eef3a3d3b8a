"""Each kind of marketplace, with all of one vendor in one folder."""
