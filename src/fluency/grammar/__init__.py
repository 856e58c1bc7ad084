"""A generative parser: treebank -> latent-annotation grammar -> chart."""
