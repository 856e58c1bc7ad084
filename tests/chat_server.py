"""A chat-completions server on loopback, which answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from types import SimpleNamespace


class Handler(BaseHTTPRequestHandler):
    """The server's ``answer`` takes a prompt, and gives a reply or (status, headers, body)."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, at=monotonic())
        self.server.requests.append(request)
        answer = self.server.answer(body["messages"][-1]["content"])
        if not isinstance(answer, tuple):
            answer = 200, {}, json.dumps({"choices": [{"message": {"content": answer}}]})
        status, headers, content = answer
        self.send_response(status)
        for name, value in {"Content-Length": len(content.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], lambda prompt: "4"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
