"""A scratch root that looks like a new Pi, with system commands that only note their calls."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CONFIG = "boot/firmware/config.txt"
CMDLINE = "boot/firmware/cmdline.txt"
GST_PLUGIN = "usr/local/lib/aarch64-linux-gnu/gstreamer-1.0/libgstlibcamera.so"
FILES = {
    "proc/device-tree/model": "Raspberry Pi 4 Model B Rev 1.5\0",
    CONFIG: "[all]\nkernel=vmlinuz\ncamera_auto_detect=1\n\n[cm4]\ndtoverlay=dwc2,dr_mode=host\n",
    CMDLINE: "console=serial0,115200 multipath=off console=tty1 root=LABEL=writable rootwait\n",
    GST_PLUGIN: "",
    "etc/avahi/avahi-daemon.conf": "[server]\n#host-name=foo\nuse-ipv4=yes\n\n[publish]\n",
    "etc/netplan/50-cloud-init.yaml": (
        "network: {version: 2, wifis: {renderer: networkd, wlan0: "
        "{dhcp4: true, optional: true, access-points: {home: {password: at-home-only}}}}}\n"
    ),
}
_MOCKS = "systemctl netplan nmcli dnsmasq rfcomm sdptool avahi-daemon tailscale gst-launch-1.0"
# With nothing else on the path, no script can reach a real system command.
_TOOLS = (
    "bash basename cat chmod cmp cp dirname find grep install mkdir mktemp mv readlink realpath "
    "rm sed sha256sum sort stat sync tr wc"
)


class ScratchPi:
    def __init__(self, folder: Path, checkout: str = "paddock") -> None:
        self.folder, self.root, self.bin = folder, folder / "root", folder / "bin"
        self.checkout = folder / checkout
        for part in ("scripts/pi", "deploy/pi", "ros2_ws/src/paddock_bringup/launch"):
            shutil.copytree(ROOT / part, self.checkout / part)
        self.write(self.checkout / ".pi/installed", "")
        self.write(folder / "robot.yaml", "")
        self.write(folder / "ca.pem", "-----BEGIN CERTIFICATE-----\n")
        self.write(folder / "calls", "")
        for path, text in FILES.items():
            self.write(path, text)
        for name in _MOCKS.split():
            self.mock(name, f'echo {name} "$*" >>"{folder}/calls"')
        for name in _TOOLS.split():
            (self.bin / name).symlink_to(shutil.which(name, path=os.defpath))

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)
        (self.root / path).chmod(0o644)

    def read(self, path):
        return (self.root / path).read_text()

    def mock(self, name, line):
        self.write(self.bin / name, f"#!/bin/sh\n{line}\n")
        (self.bin / name).chmod(0o755)

    def calls(self):
        """Those since the last time, but for netplan's trials, which change nothing."""
        lines = self.read(self.folder / "calls").splitlines()
        self.write(self.folder / "calls", "")
        return [line for line in lines if not line.startswith("netplan generate --root-dir ")]

    def files(self):
        return {
            str(path.relative_to(self.root)): (path.read_bytes(), path.stat().st_mode & 0o66)
            for path in self.root.rglob("*")
            if path.is_file()
        }

    def run(self, script, *arguments, password="a good password", status=0, **environment):
        environment = {
            "PATH": str(self.bin),
            "PADDOCK_PI_ROOT": str(self.root),
            "SUDO_USER": "ubuntu",
            "TMPDIR": str(self.folder),
            **environment,
        }
        done = subprocess.run(
            [self.checkout / "scripts/pi" / script, *arguments],
            input=f"{password}\n",
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            umask=0o22,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr
