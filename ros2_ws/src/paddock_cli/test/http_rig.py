"""A real server on loopback, in this process."""

import threading
from contextlib import contextmanager

import httpx

from paddock_cli.serving import guard, host


@contextmanager
def serving(routes, say, origins=()):
    bound = host.listen("127.0.0.1", 0)
    [address] = host.addresses(bound)
    server = host.HttpServer(guard.guarded(routes, "127.0.0.1", origins, say), bound)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.stop()
        thread.join()
