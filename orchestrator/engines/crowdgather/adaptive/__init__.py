"""Our default strategy: which queries and which checks to buy next."""
