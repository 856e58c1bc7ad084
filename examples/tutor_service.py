"""A service that tells a tutor which of its candidate replies to send, if any.

pip install flask waitress
python examples/tutor_service.py --port 8080

POST /turn takes a context, as `fluency rank apply` does: {"messages": [...], "candidates": [...]}.
"""

import argparse
import logging

import flask
import waitress

from fluency import FluencyError, Ranker

MOST_BYTES, MOST_CANDIDATES = 200_000, 32  # so that no one request holds up the others


def service(ranker: Ranker, minimum: float) -> flask.Flask:
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES

    @app.post("/turn")
    def turn():
        context = flask.request.get_json(force=True, silent=True)
        candidates = context.get("candidates") if isinstance(context, dict) else None
        if not isinstance(candidates, list) or len(candidates) > MOST_CANDIDATES:
            return {
                "error": f'send JSON with a list of at most {MOST_CANDIDATES} "candidates"'
            }, 400
        try:
            (explained,) = ranker.explain([context])
        except FluencyError as error:
            return {"error": str(error)}, 400
        # What `ranker.choose` gives, without judging the candidates a second time.
        best = max(explained, key=lambda found: found.score, default=None)
        return {
            "ask": best.text if best is not None and best.score >= minimum else None,
            "candidates": [
                {"text": x.text, "score": x.score, "parts": {p.label: p.value for p in x.parts}}
                for x in explained
            ],
        }

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="0 takes any free one")
    parser.add_argument("--neural", action="store_true", help="use the stronger models")
    parser.add_argument("--min", type=float, default=0.5, help="ask nothing that scores below this")
    args = parser.parse_args()

    shared = Ranker.load(f"pretrained:neural={args.neural}")  # one ranker serves every thread
    shared.predict([{"passage": "Ice floats.", "answer": "Ice", "candidates": ["What floats?"]}])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting a turn is no fault
    server = waitress.create_server(service(shared, args.min), host="127.0.0.1", port=args.port)
    print(f"listening on http://127.0.0.1:{server.effective_port}/turn", flush=True)
    server.run()
