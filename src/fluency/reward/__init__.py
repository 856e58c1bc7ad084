"""A reward for paraphrases, the learner that it trains, and the audit that tries to cheat it."""
