"""Alarms go through Apprise to a real webhook and a real mail server."""

import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from alarm_receivers import SECRET, MailServer, Webhook
from real_fleet import until
from wire_cart import V2Cart

from paddock_fleet_server.notify import notifier
from paddock_fleet_server.notify.receivers import Receiver

pytestmark = pytest.mark.slow


@pytest.fixture
def listen(cleanup, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda kind, *arguments: cleanup.enter_context(closing(kind(*arguments)))


def test_critical_alarm_arrives_and_comes_again_whatever_other_receivers_do(
    command, join, listen, tmp_path, monkeypatch
):
    hook, mail, west = listen(Webhook), listen(MailServer), listen(Webhook)
    hangs, fails = listen(Webhook, None), listen(Webhook, 403)
    file = tmp_path / "receivers"
    file.write_text(
        f"# the marshal\r\n\r\ncritical={mail.url}&format=html\r\n{fails.url}\r\n", "utf-8-sig"
    )
    monkeypatch.setenv("PADDOCK_NOTIFY", f"{hook.url} west={west.url}")
    server = command("--notify", hangs.url, "--notify-file", file, "--set", "notify_again_s=1")
    api = server.api
    until(api.healthy)
    cart = join(api, V2Cart, "c")
    cart.event("LOOSE_BAG")
    assert until(lambda: hook.got)[0]["type"] == "warning"
    until(lambda: hangs.got)
    cart.say("event", {"code": "BUMPER", "severity": "critical", "text": "<img src=x> 충돌"})
    until(lambda: len(hook.got) > 2 and len(mail.got) > 1)
    for first, again in (hook.got[1:3], mail.got[:2]):
        assert first["title"] == "Critical: east c: event"
        assert again["title"] == "Critical, still unacknowledged: east c: event"
        assert "충돌" in first["message"]
    assert (hook.got[1]["type"], hook.got[1]["path"]) == ("failure", f"/{SECRET}")
    assert "BUMPER: <img src=x>" in hook.got[1]["message"]
    assert (mail.got[0]["kind"], "<img" in mail.got[0]["message"]) == ("text/html", False)

    assert api.give(cart, "emergency_stop")["state"] == "sent"
    until(lambda: "emergency_stop" in cart.names())
    metrics = api.send("GET", "/metrics").text
    assert 'paddock_notices_failed_total{receiver="5"} 0' not in metrics
    assert 'paddock_notices_failed_total{receiver="2"} 0' in metrics
    assert (len(hangs.got), west.got) == (1, [])
    children = psutil.Process(server.pid).children()
    assert not any(SECRET in word for child in children for word in child.cmdline())
    server.send_signal(signal.SIGTERM)
    said = "".join(server.communicate(timeout=notifier.PATIENCE_S / 2))
    assert (server.returncode, "Traceback" in said) == (0, False)
    assert f"cannot send alarms to line 4 of {file}: it answered with status 403" in said
    kept = [path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in each for each in (said.encode(), metrics.encode(), *kept))
    assert psutil.wait_procs(children, 60)[1] == []


def test_receiver_that_hung_is_tried_again_until_the_alarm_is_acknowledged(
    serve, join, listen, monkeypatch
):
    monkeypatch.setattr(notifier, "PATIENCE_S", 2.0)
    hook = listen(Webhook, None)
    server = serve(notify=[Receiver("the hook", hook.url)], limits={"notify_again_s": 1})
    api, (telling,) = server.api, server.server.services.notifiers
    cart = join(api, V2Cart, "c")
    cart.event("BUMPER", "critical")
    assert until(lambda: telling.trouble) == "no answer in 2 s"
    hook.status = 200
    until(lambda: telling.sent)
    api.post(f"alarms/{api.items('alarms', kind='event')[0]['id']}/acknowledge")
    cart.event("FIRE", "critical")
    until(lambda: "still" in hook.got[-1]["title"] and "FIRE" in hook.got[-1]["message"])
    assert "BUMPER" not in hook.got[-1]["message"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--notify nosuch{url}", "receiver 1 of --notify: Apprise cannot use it"),
        ("--notify {url} --notify {url}?method={secret}", "receiver 2 of --notify: Apprise cannot"),
        ("--notify {url} {url}", "before each URL"),
        ("--notify-file {url}", "--notify-file: cannot be read"),
    ],
)
def test_bad_url_is_refused_at_the_start_and_not_repeated(command, listen, arguments, cause):
    server = command(*arguments.format(url=listen(Webhook).url, secret=SECRET).split())
    said = " ".join("".join(server.communicate(timeout=60)).split())
    assert (server.returncode, cause in said, SECRET in said) == (2, True, False), said


def test_server_itself_never_imports_apprise():
    code = "import sys, paddock_fleet_server.server; sys.exit('apprise' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
