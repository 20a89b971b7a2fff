"""The HTTP side of a loopback model server. A subclass supplies the wire format."""

import contextlib
import itertools
import json
import threading
import traceback
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wire.exchange import Call, Fail, Hang, Raw, Say
from wire.rules import Violation, require, strict_json

_PROMPT = ("system", "instructions", "tools", "messages", "input")


class ModelServer:
    """`with Server(answer) as server:` serves at `server.url`. Leaving the block raises if a rule was broken.

    `answer(request)` returns text, a list of (tool, arguments), or a Say, Fail, Raw or Hang. With `key`, no other
    is accepted. `window` is the context size in tokens. `models` is what any GET gets in place of the list of models:
    a status, "garbage", "drop" or "hang". `requests` holds the valid requests, and `seen` the path and headers of all.
    """

    prefix = ""
    path: str
    needs_key: bool

    def __init__(self, answer, *, key=None, window=None, models=None):
        self.answer, self.key, self.window, self.models = answer, key, window, models
        self.requests, self.seen, self.violations = [], [], []
        self.closing = threading.Event()
        self._ids = itertools.count(1)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{self.prefix}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self.violations:
            raise AssertionError("\n".join(self.violations))

    def refuse_key(self, headers):
        sent = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if sent != self.key if self.key else self.needs_key and not sent:
            # Real services quote the key too, which is how one gets into a log.
            return Fail(401, f"Incorrect API key provided: {sent}")
        return None

    def respond(self, data, headers):
        """A Fail, a Hang, or the events to stream and how to break off after them."""
        try:
            body = strict_json(data, "body")
            request = self.read(body, headers)
            require(body.get("stream") is True, "stream: this server only streams")
            tokens = len(json.dumps([body.get(part) for part in _PROMPT])) // 4
            if self.window and tokens > self.window:
                return Fail(400, self.overflow(tokens))
            self.requests.append(request)
            said = self.answer(request)
        except Exception as error:  # noqa: BLE001 - raised in the test's own thread, on leaving the block
            self.violations.append(str(error) if isinstance(error, Violation) else traceback.format_exc())
            return Fail(400, self.violations[-1])
        if isinstance(said, Fail | Hang):
            return said
        if isinstance(said, Raw):
            return said.events, None
        say = said if isinstance(said, Say) else Say(text=said) if isinstance(said, str) else Say(said)
        calls = [
            Call(tool, given if isinstance(given, str) else json.dumps(given), self._id() if id is None else id)
            for tool, given, id in (Call(*call) for call in say.calls)
        ]
        say = replace(say, calls=calls, tokens=tokens if say.tokens is None else say.tokens)
        return list(self.stream(say, body)), say.broken

    def _id(self):
        return f"call_{next(self._ids)}"


def pieces(text):
    """Text as a stream gives it: in parts, split with no regard for its syntax."""
    step = len(text) // 3 + 1
    return [text[start : start + step] for start in range(0, len(text), step)]


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        model, headers = self._note()
        if "upgrade" in headers:
            return self._send(426, b"{}")
        if model.models == "hang":
            model.closing.wait()
        if model.models in ("drop", "hang"):
            self.close_connection = True
        elif model.models == "garbage":
            self._send(200, b"<html>\xff</html>")
        elif failure := Fail(model.models) if model.models else model.refuse_key(headers):
            self._fail(failure)
        else:
            self._send(200, b'{"object": "list", "data": [], "has_more": false}')
        return None

    def do_POST(self):
        model, headers = self._note()
        data = self.rfile.read(int(headers["content-length"]))
        if self.path.partition("?")[0] != model.path:
            return self._fail(Fail(404, "Not found"))
        response = model.refuse_key(headers) or model.respond(data, headers)
        if isinstance(response, Fail):
            return self._fail(response)
        if isinstance(response, Hang):
            self.close_connection = True
            return model.closing.wait()
        events, broken = response
        self.close_connection = broken in ("drop", "stall")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in [model.frame(event).encode() for event in events] + ([] if self.close_connection else [b""]):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        return model.closing.wait() if broken == "stall" else None

    def _note(self):
        model, headers = self.server.model, {name.lower(): value for name, value in self.headers.items()}
        model.seen.append((self.path, headers))
        return model, headers

    def _fail(self, failure):
        self._send(failure.status, json.dumps(self.server.model.error(failure)).encode(), failure.retry_after)

    def _send(self, status, data, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header(*(("Retry-After", retry_after) if retry_after else ("Retry-After-Ms", "1")))
        self.end_headers()
        self.wfile.write(data)
