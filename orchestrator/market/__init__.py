"""The self-hosted marketplace: MTurk's requester API and a site for workers."""
