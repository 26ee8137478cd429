"""The certificate that the API and the server's own broker present."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from paddock_core.errors import InputError, os_errors_as


@dataclass(frozen=True, slots=True)
class Certificate:
    """Two PEM files: the chain, with the server's own certificate first, and its key."""

    chain: Path
    key: Path

    def check(self) -> None:
        """Uvicorn and Mosquitto would each fail later, and less clearly."""

        def refuse_passphrase() -> NoReturn:
            raise InputError(f"--tls-key {self.key}: a server cannot ask for its passphrase")

        for option, path in (("--tls-cert", self.chain), ("--tls-key", self.key)):
            with os_errors_as(f"{option} {path}"):
                path.open("rb").close()
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.chain, self.key, refuse_passphrase)
        except ssl.SSLError as error:
            raise InputError(
                f"--tls-cert {self.chain} and --tls-key {self.key} must be a certificate and "
                f"its own key, both in PEM: {error.reason or 'one of them is not PEM'}"
            ) from error
