"""Rebuild the counts behind bare `llr` and `ngram`, from the OpenStax wh-questions."""

import fluency
from fluency.io.modelfile import DATA

fluency.load("llr:corpus=openstax").save(DATA / "llr.fluency")
fluency.load("ngram:corpus=openstax,order=5").save(DATA / "ngram.fluency")
