"""What a receiver's process does. Only this process imports Apprise.

It reads a notice from each line, and answers with what went wrong, or with an empty line.
"""

import json
import logging
import os
import re
import socket
import sys

# Apprise would else wait 5.5 s between two mails. `Notices` has its own limit.
_LONGEST_THROTTLE_S = 1.0


class _Cause(logging.Handler):
    """Apprise's words may quote a part of the URL, so none of them is passed on."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if status := re.search(r"\berror=([1-5][0-9]{2})\b", message):
            self.text = f"it answered with status {status[1]}"
        elif "connection error" in message.lower():
            self.text = "the connection or the login failed"


def serve(channel: socket.socket, url: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    import apprise

    cause = _Cause(logging.WARNING)
    logging.getLogger("apprise").addHandler(cause)
    # By default a chat would fetch an icon from Apprise's site for each alarm, and link to it.
    asset = apprise.AppriseAsset(
        app_id="Paddock", app_desc="Paddock", app_url="", image_url_mask="", image_url_logo="",
        interpret_emojis=False, service_timeout=0,
    )  # fmt: skip
    if (service := apprise.Apprise.instantiate(url, asset)) is None:
        channel.sendall(b"Apprise cannot use it\n")
        return
    service.request_rate_per_sec = min(service.request_rate_per_sec, _LONGEST_THROTTLE_S)
    sender = apprise.Apprise(service, asset)
    channel.sendall(b"\n")
    for line in channel.makefile("rb"):
        notice, cause.text = json.loads(line), "Apprise could not send to it"
        kind = apprise.NotifyType.FAILURE if notice["critical"] else apprise.NotifyType.WARNING
        sent = sender.notify(notice["body"], notice["title"], kind, apprise.NotifyFormat.TEXT)
        channel.sendall(b"\n" if sent else f"{cause.text}\n".encode())
