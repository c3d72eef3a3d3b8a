"""Label rows of text, or extract a relation from them."""
