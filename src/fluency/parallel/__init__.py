"""Scoring large inputs: streaming, worker processes, shards and Ray."""
