"""An OpenAI-style server on 127.0.0.1 that records its requests and streams what a test scripts."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TEMPLATE_TOKENS = 9
CUT = object()  # ends the connection in the middle of the response


def event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def token(text=" a", reason=None):
    return event({"choices": [{"index": 0, "text": text, "finish_reason": reason}]})


def usage(output, prompt=None):
    counts = {"completion_tokens": output} | ({} if prompt is None else {"prompt_tokens": prompt})
    return event({"choices": [], "usage": counts})


DONE = event("[DONE]")


def healthy(body):
    count = body["max_tokens"]
    if "messages" in body:
        deltas = [{"role": "assistant", "content": ""}] + [{"content": " a"}] * count
        length = len(body["messages"][0]["content"].split()) + TEMPLATE_TOKENS
        return [*(event({"choices": [{"delta": delta}]}) for delta in deltas), usage(count, length), DONE]
    return [token()] * (count - 1) + [token(reason="length"), usage(count, len(body["prompt"])), DONE]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, content):
        data = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def admit(self):
        key = self.headers.get("Authorization")
        if self.server.key and key != f"Bearer {self.server.key}":
            self.reply(401, {"error": {"message": f"Incorrect API key: {key}"}})
        elif not self.path.startswith(self.server.prefix + "/v1/"):
            self.reply(404, {"detail": "Not Found"})
        else:
            return True

    def do_GET(self):
        if self.admit():
            self.reply(*(self.server.model_lists.pop(0) if self.server.model_lists else self.server.models))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.admit():
            return
        with self.server.lock:
            self.server.requests.append(body)
            script = self.server.script(body)
        if isinstance(script, float):
            self.close_connection = True
            return self.server.closing.wait(script)
        if isinstance(script, tuple):
            return self.reply(*script)
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for step in script:
            if step is CUT:
                self.close_connection = True
                return
            if isinstance(step, str):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(step.encode()), step.encode()))
            else:
                self.server.closing.wait(step)
        self.wfile.write(b"0\r\n\r\n")
        self.close_connection = self.server.hangs_up


class Server(ThreadingHTTPServer):
    """`script` maps a request to (status, JSON), to the seconds until it hangs up without a reply,
    or to steps: text to send, seconds to wait, or CUT."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = healthy, []
        self.models, self.model_lists = (200, {"data": [{"id": "tiny"}]}), []
        self.key, self.prefix, self.hangs_up = None, "", False
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.flags = f"-H 127.0.0.1 -P {self.server_port}"

    def handle_error(self, *_):
        pass  # a client that hangs up is what many tests want

    def use_tls(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)


@pytest.fixture
def server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.closing.set()
        running.shutdown()
