"""Who may work: gold questions, screening, flags and blocks."""
