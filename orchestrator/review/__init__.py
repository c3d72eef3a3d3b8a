"""The owner's review: its records, its two queues, its sheet and its page."""
