"""Contexts that the ranking tests share."""

import json

from fluency.corpora import catalogue

STARTER = list(catalogue.rows("starter", "ranking"))
PAPERS = "baseline,discuss"
CONTEXT = {
    "goal": "Gravity pulls balls",
    "progress": 0.5,
    "history": [
        {"speaker": "Tutor", "text": "What do you see?", "acts": ["Ask/Describe/Observation"]},
        {"speaker": "student", "text": "The ball fell.", "acts": ["Answer/Describe/Process"]},
    ],
    "candidates": [
        {"text": "Why does the ball fall?", "acts": ["Ask/Justify/Process"], "ratings": {"A": 9}},
        {"text": "Is it red?", "acts": ["Ask/Describe/None"], "ratings": {"A": 2}},
    ],
}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
