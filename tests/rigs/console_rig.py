"""`paddock fleet demo` as a process, and a browser that logs in to it as a person would."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

PATIENCE_S = 60
DESKTOP = {"width": 1280, "height": 800}
TABLET = {"width": 1024, "height": 768}
UPRIGHT = {"width": 768, "height": 1024}
PHONE = {"width": 360, "height": 740}
_TOKEN = "the-administrator"
expect.set_options(timeout=PATIENCE_S * 1000)


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.1)
    return value


class Fleet:
    """`paddock fleet ARGUMENTS`, read up to the first line that has `last_words` in it."""

    def __init__(self, *arguments, last_words):
        line = [sys.executable, "-m", "paddock_cli.main", "fleet", *map(str, arguments)]
        environment = os.environ | {"PADDOCK_ADMIN_TOKEN": _TOKEN}
        self.process = subprocess.Popen(line, env=environment, text=True, stdout=subprocess.PIPE)
        self.printed = ""
        while last_words not in self.printed:
            self.printed += (more := self.process.stdout.readline())
            assert more, f"the server ended after: {self.printed}"
        self.url = re.search(r"Console: +(\S+)/", self.printed)[1]
        headers = {"Authorization": f"Bearer {_TOKEN}"}
        self.http = httpx.Client(headers=headers, timeout=PATIENCE_S, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_S)

    def api(self, method, path, body=None, **more):
        """As the administrator. A path is within `north`, unless it starts with a slash."""
        path = path if path.startswith("/") else f"/api/facilities/north/{path}"
        reply = self.http.request(method, self.url + path, json=body, **more)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    @contextmanager
    def frozen(self):
        """The server answers nothing and closes nothing, as when the network goes."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    @contextmanager
    def tab(self, chromium, viewport=DESKTOP, also=None, **options):
        """A page that must raise no error, break no policy and ask no host but ours and `also`."""
        context = chromium.new_context(viewport=viewport, locale="en-GB", **options)
        context.set_default_timeout(PATIENCE_S * 1000)
        page, faults = context.new_page(), []
        ours = (f"{self.url}/", f"ws{self.url.removeprefix('http')}/", "data:", "blob:")
        ours += (also,) if also else ()

        def asked(request):
            if not request.url.startswith(ours):
                faults.append(f"asked {request.url}")

        page.on("request", asked)
        page.on("websocket", asked)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        try:
            yield page
        finally:
            context.close()
            assert not faults


class Demo(Fleet):
    """By default the facilities `north` and `south`, each with half of the carts on loops."""

    def __init__(self, carts=4, showing=("--loops",)):
        super().__init__("demo", "--carts", carts, *showing, last_words="Ctrl-C")
        self.login = re.search(r"log in as (\S+) with the password (\S+)", self.printed).groups()

    @contextmanager
    def console(self, chromium, viewport=DESKTOP, login=None, **options):
        """A tab on the Live view, logged in with what the demo printed unless `login` is given."""
        with self.tab(chromium, viewport, **options) as page:
            page.goto(self.url)
            log_in(page, *(login or self.login))
            expect(page.locator("[data-cart]").first).to_be_visible()
            yield page


def log_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password", exact=True).fill(password)
    page.keyboard.press("Enter")


def open_view(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.locator(f".view-{title.lower()}")).to_be_attached()
