"""Text features, embeddings and classifiers. No network, database, clock or ground truth."""
