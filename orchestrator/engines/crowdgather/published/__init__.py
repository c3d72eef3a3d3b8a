"""CrowdGather as published (Rekatsinas, Deshpande and Parameswaran): its bandit and its gain estimators."""
