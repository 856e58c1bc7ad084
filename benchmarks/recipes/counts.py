"""The counts behind bare `llr` and `ngram`: python counts.py LLR.fluency NGRAM.fluency"""

import sys

import fluency

llr, ngram = sys.argv[1:]
fluency.load("llr:corpus=openstax").save(llr)
fluency.load("ngram:corpus=openstax,order=5").save(ngram)
