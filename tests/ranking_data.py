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
# In each of these, a good candidate is followed by one that fails in each part in turn.
MAGNETS = {
    "passage": "Sailors in Song China steered by a needle that had been rubbed on lodestone. "
    "The needle floated in a bowl of water, so that it could turn freely. "
    "Europeans first described the compass in 1190.",
    "answer": "a bowl of water",
    "candidates": [
        "What did the compass needle float in?",
        "What did the needle floated in the?",
        "What was it in?",
        "Who won the cup final last year?",
        "How much did a needle cost sailors to buy?",
        "When did Europeans first describe the compass?",
    ],
}
BUS = {
    "goal": "Each bus holds 40, so 130 pupils fill 3 buses and the last 10 need a fourth.",
    "answer": "4",
    "history": [
        {"speaker": "tutor", "text": "A bus holds 40. How many buses do 130 pupils need?"},
        {"speaker": "student", "text": "130 / 40 is 3 remainder 10 so 3 buses"},
    ],
    "candidates": [
        "Your division is right. What happens to the 10 pupils in the remainder?",
        "What happen to 10 pupil which is remainder of?",
        "What is your favourite school trip?",
        "Well done, that is correct! Shall we try another one?",
        "How many buses do 130 pupils need?",
        "The last 10 pupils need a bus too, so the answer is 4.",
    ],
}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
