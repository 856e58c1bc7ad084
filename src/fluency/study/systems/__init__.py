"""Which generator is more fluent?"""
