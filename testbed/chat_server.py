"""A stand-in for an OpenAI-compatible server, on loopback. It keeps its own bill, and fails when told to."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY, MODEL = "sk-stand-in-secret", "stand-in"
NONSENSE = {"html": "<html>Welcome</html>", "empty": {}, "list": [], "no choices": {"choices": []}}


class ChatServer(ThreadingHTTPServer):
    """`answer` is given the user's message. `fault` is given the call's number, and names what goes wrong, if any."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.fault, self.retry_after = answer, lambda number: None, "0"
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.bill, self.lock = [], [], threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((time.time(), body))
            number = len(server.requests)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self.send(401, {"error": {"message": f"Incorrect key: {self.headers['Authorization']}"}})
        if (self.path, body["model"]) != ("/v1/chat/completions", MODEL):
            return self.send(404, {"error": {"message": "Not found"}})
        fault = server.fault(number)
        if isinstance(fault, int) or (fault == "no logprobs" and "logprobs" in body):
            return self.send(fault if isinstance(fault, int) else 400, {"error": {"message": f"Not now, {KEY}"}})
        tokens = len(json.dumps(body["messages"])) // 3
        server.bill.append((tokens, 2))
        if fault == "slow":
            time.sleep(0.5)
        text = (
            "As a language model, I can't say."
            if fault == "chatter"
            else server.answer(body["messages"][-1]["content"])
        )
        top = [{"token": text, "logprob": -0.1}, {"token": "The", "logprob": -3}]
        parts = ['{"answer":', ' "', text, '"}'] if "response_format" in body and fault != "chatter" else [text]
        logprobs = [{"token": part, "top_logprobs": top if part == text else []} for part in parts]
        choice = {"message": {"role": "assistant", "content": "".join(parts)}, "logprobs": {"content": logprobs}}
        usage = {"prompt_tokens": {"negative": -5, "inflated": 10**9}.get(fault, tokens), "completion_tokens": 2}
        return self.send(
            200, NONSENSE.get(fault, {"choices": [choice], "usage": None if fault == "no usage" else usage})
        )

    def send(self, status, reply):
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
