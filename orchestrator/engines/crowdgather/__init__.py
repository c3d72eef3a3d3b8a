"""CrowdGather: as many distinct entities as a budget can buy."""
