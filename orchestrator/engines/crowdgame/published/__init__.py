"""CrowdGame as published (Yang et al., PVLDB 2018): the `paper` strategy."""
