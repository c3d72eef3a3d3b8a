"""Each job binds its settings, questions and exports to an engine."""
