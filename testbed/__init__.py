"""What tests and benchmarks share: generated data, a toy campaign on a real market, and walks through faults.

It is for development only, and is not in the wheel.
"""
