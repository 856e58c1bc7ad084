"""Named corpora, and reading texts, pairs and ratings from a corpus or a file alike."""
