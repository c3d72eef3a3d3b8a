"""The scoreboard, its charts and the README's results, written from what the benchmarks saved."""
