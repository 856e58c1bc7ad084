"""The policies behind ``Paraphraser``, and the moves that they choose among."""
