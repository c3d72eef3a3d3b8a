"""Entity resolution: from the names that workers typed to a set of distinct, real entities."""
