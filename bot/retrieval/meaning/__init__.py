"""Search by meaning: the embedding model, and the work that keeps every text's vector up to date."""
