"""A webhook and a mail server on loopback. Each keeps what it gets, and when."""

import email
import email.policy
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from real_fleet import free_port

SECRET = "k7hushhush9"


class Webhook:
    """With no `status` it never ends its answer, and is never silent long enough for a timeout."""

    def __init__(self, status=200):
        self.got, self.status, self._closed = [], status, threading.Event()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.got.append(body | {"at_s": time.monotonic(), "path": self.path})
                if hook.status is not None:
                    self.send_error(hook.status, self.path)
                    return
                self.wfile.write(b"HTTP/1.0 200 ")
                while not hook._closed.wait(0.2):
                    self.wfile.write(b".")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # its client was killed
        self.url = f"json://kim:{SECRET}@127.0.0.1:{self._server.server_port}/{SECRET}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    def __init__(self):
        self.got, port = [], free_port()
        self._controller = Controller(self, "127.0.0.1", port, server_hostname="localhost")
        self._controller.start()
        self.url = f"mailto://127.0.0.1:{port}?from=fleet@example.org&to={SECRET}@example.org"

    async def handle_DATA(self, _, __, envelope):  # noqa: N802
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        body = mail.get_body(("html", "plain"))
        kept = {"title": mail["Subject"], "message": body.get_content(), "at_s": time.monotonic()}
        self.got.append(kept | {"kind": body.get_content_type()})
        return "250 OK"

    def close(self):
        self._controller.stop()
