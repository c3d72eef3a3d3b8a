"""Budgeted crowdsourcing campaigns: match records, label text and gather entities."""
