"""The pages that workers use."""
