"""MTurk's requester API through boto3. Our own market serves it too, so every kind uses this gateway."""
