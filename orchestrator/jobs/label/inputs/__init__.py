"""The user's files: items, images, the codebook, the question, known labels and rules."""
