"""Build the API reference from the public names' docstrings: python docs/api.py FOLDER"""

import sys
import warnings
from pathlib import Path

import pdoc

import fluency

if __name__ == "__main__":
    # The package imports its names on first use, and pdoc looks only at those already there.
    fluency.__all__.append("filter")  # left out of it so as not to hide the built-in
    vars(fluency).update({name: getattr(fluency, name) for name in fluency.__all__})
    warnings.filterwarnings("error", module="pdoc")  # a name that it cannot find fails the build
    pdoc.render.configure(docformat="google")
    pdoc.pdoc(
        "fluency",
        "fluency.ranking",
        "fluency.study.rating",
        "rankstats",
        output_directory=Path(sys.argv[1]),
    )
