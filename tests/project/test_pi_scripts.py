"""The Pi's set-up scripts, on a scratch root."""

import os
import shutil
import subprocess
from configparser import ConfigParser

import pytest
import yaml
from pi_rig import CMDLINE, CONFIG, FILES, GST_PLUGIN, ROOT, ScratchPi

from paddock_serial.port_finder import USB_ID

ACCOUNT = ["--user", "student", "--server", "radius.example.edu"]
USES = {
    "board": [],
    "uart": [],
    "camera": [],
    "rfcomm": [],
    "hotspot": ["team7"],
    "campus": ["eduroam", *ACCOUNT, "--ca", "ca.pem"],
    "domain": ["7"],
    "mdns": ["team7"],
    "tailscale": ["team7"],
    "autostart": ["task1", "--config", "robot.yaml", "record_camera:=true"],
}
TEXTS = [
    'Tan\'s "car" #1',
    "$HOME `id` $(id)",
    " a\\nb\\ & c; d ",
    "- {x: [1]} %s *",
    "12345678",
    "--restore",
]
each_script = pytest.mark.parametrize("script", USES)


@pytest.fixture
def pi(tmp_path):
    return ScratchPi(tmp_path)


def network(pi, script):
    wlan = yaml.safe_load(pi.read(f"etc/netplan/90-paddock-{script}.yaml"))["network"]["wifis"]
    ((ssid, settings),) = wlan["wlan0"]["access-points"].items()
    return ssid, settings


def test_every_set_up_script_is_tested():
    scripts = {path.name for path in (ROOT / "scripts/pi").iterdir() if not path.suffix}
    assert scripts == {*USES, "install", "run"}


@each_script
def test_a_second_run_changes_nothing_and_restore_undoes_both(pi, script):
    new = pi.files()
    pi.run(script, *USES[script])
    once, calls = pi.files(), pi.calls()
    assert once != new or calls
    assert "No file needs a change" in pi.run(script, *USES[script])
    assert (pi.files(), pi.calls()) == (once, calls)

    pi.run(script, "--restore")
    assert (pi.files(), bool(pi.calls())) == (new, bool(calls))
    assert "No file needs a change" in pi.run(script, "--restore")
    assert (pi.files(), pi.calls()) == (new, [])


@each_script
def test_a_dry_run_says_what_the_real_one_does_and_changes_nothing(pi, script):
    for arguments in (USES[script], ["--restore"]):
        before = sorted(pi.root.rglob("*")), pi.files()
        said = pi.run(script, *arguments, "--dry-run")
        assert (sorted(pi.root.rglob("*")), pi.files(), pi.calls()) == (*before, [])
        assert "a good password" not in said
        pi.run(script, *arguments)
        paths = {path for path, _ in pi.files().items() ^ before[1].items()}
        paths = [f" /{path}\n" for path in paths if not path.startswith("var/backups")]
        done = paths + [f"would run {call}\n" for call in pi.calls()]
        assert done
        assert [each for each in done if each not in said] == []


@each_script
def test_a_machine_that_is_no_pi_is_left_alone(pi, script):
    (pi.root / "proc/device-tree/model").unlink()
    before = pi.files()
    assert "not a Raspberry Pi" in pi.run(script, *USES[script], status=2)
    assert (pi.files(), pi.calls()) == (before, [])
    assert f"usage: sudo scripts/pi/{script}" in pi.run(script, "--help")


def test_the_uart_is_freed_for_every_model_section_and_the_screen_keeps_its_console(pi):
    pi.run("uart")
    assert pi.read(CMDLINE) == "multipath=off console=tty1 root=LABEL=writable rootwait\n"
    assert pi.read(CONFIG).startswith(FILES[CONFIG])
    assert "dtoverlay=miniuart-bt" in pi.read(CONFIG).rpartition("[cm4]")[2].partition("[all]")[2]
    assert pi.calls() == ["systemctl mask serial-getty@ttyAMA0.service"]


def test_the_camera_leaves_the_old_driver_only_once_libcamera_is_there(pi):
    pi.run("camera", "--legacy")
    (pi.root / GST_PLUGIN).unlink()
    assert "build libcamera first" in pi.run("camera", status=2)
    assert "start_x=1" in pi.read(CONFIG)
    pi.write(GST_PLUGIN, "")
    pi.run("camera")
    assert "start_x" not in pi.read(CONFIG)
    assert "camera_auto_detect=0" not in pi.read(CONFIG)


def test_modemmanager_is_kept_off_the_id_that_the_bridge_listens_to(pi):
    pi.run("board")
    rule = pi.read("etc/udev/rules.d/70-paddock-board.rules")
    assert 'ATTRS{{idVendor}}=="{:04x}", ATTRS{{idProduct}}=="{:04x}"'.format(*USB_ID) in rule
    assert 'ENV{ID_MM_DEVICE_IGNORE}="1"' in rule


def test_restore_takes_only_its_own_lines_from_config_txt_even_after_notepad(pi):
    pi.run("uart")
    pi.run("camera", "--legacy")
    pi.write(CONFIG, (pi.read(CONFIG) + "dtparam=spi=on").replace("\n", "\r\n"))
    assert "No file needs a change" in pi.run("uart")
    pi.run("uart", "--restore")
    assert "start_x=1" in pi.read(CONFIG)
    pi.run("camera", "--restore")
    assert pi.read(CONFIG) == FILES[CONFIG] + "dtparam=spi=on\n"


def test_a_block_that_has_lost_its_end_does_not_take_the_rest_of_the_file(pi):
    pi.run("uart")
    pi.write(CONFIG, cut := pi.read(CONFIG).replace("# paddock uart: end", "dtparam=spi=on"))
    assert "has lost the line" in pi.run("uart", "--restore", status=2)
    assert pi.read(CONFIG) == cut


def test_restore_goes_back_to_before_the_first_run_and_keeps_a_later_edit(pi):
    path = "etc/avahi/avahi-daemon.conf"
    pi.run("mdns", "first")
    pi.run("mdns", "second")
    assert pi.read(path) == FILES[path].replace("[server]\n", "[server]\nhost-name=second\n")
    pi.write(path, edited := pi.read(path) + "publish-hinfo=no\n")
    assert "keep your edited" in pi.run("mdns", "--restore")
    assert pi.read(path) == FILES[path]
    assert pi.read(f"var/backups/paddock/mdns.edited/{path}") == edited


@pytest.mark.parametrize("text", TEXTS)
def test_names_and_passwords_stay_text(pi, text):
    said = pi.run("hotspot", "--", text, password=text)
    ssid, settings = network(pi, "hotspot")
    assert (ssid, settings["password"]) == (text, text)
    name = f"STUDENT\\é{text}"
    said += pi.run("campus", *ACCOUNT, "--user", name, "--", f"咖啡{text}", password=name)
    ssid, settings = network(pi, "campus")
    assert ssid == f"咖啡{text}"
    assert (settings["auth"]["identity"], settings["auth"]["password"]) == (name, name)
    assert text not in said
    assert {mode for path, (_, mode) in pi.files().items() if "90-paddock" in path} == {0}


def test_the_campus_comes_before_the_hotspot_unless_that_is_wanted_always(pi):
    def priority(script):
        settings = network(pi, script)[1]["networkmanager"]["passthrough"]
        return int(settings["connection.autoconnect-priority"])

    pi.run("campus", "lab")
    pi.run("hotspot", "team7")
    assert 0 < priority("hotspot") < priority("campus")
    pi.run("hotspot", "team7", "--always", "--channel", "36")
    assert priority("hotspot") > priority("campus")
    assert network(pi, "hotspot")[1]["band"] == "5GHz"


@pytest.mark.parametrize(
    ("command", "password", "cause"),
    [
        (["hotspot"], "", "usage:"),
        (["hotspot", "my", "car"], "", "usage:"),
        (["hotspot", "é" * 17], "", "longer than 32 bytes"),
        (["hotspot", "two\nlines"], "", "one line"),
        (["hotspot", b"caf\xe9"], "", "UTF-8"),
        (["hotspot", "car"], "short", "8 to 63"),
        (["hotspot", "car"], "mot de passé", "ASCII"),
        (["hotspot", "car", "--channel", "14"], "", "channel is '14'"),
        (["hotspot", "car", "--channel", "--dry-run"], "", "--channel needs a value"),
        (["hotspot", "car", "--dryrun"], "", "--dryrun is not an option"),
        (["hotspot", "car", "--restore"], "", "no other argument"),
        (["campus", "eduroam", "--user", "me"], "", "--server must be"),
        (["campus", "eduroam", *ACCOUNT], "", "the password must be"),
        (["campus", "eduroam", *ACCOUNT, "--method", "tls"], "", "use peap or ttls"),
        (["campus", "eduroam", *ACCOUNT, "--ca", "robot.yaml"], "secret", "not a certificate"),
        (["domain", "0"], "", "1 to 59"),
        (["domain", "60"], "", "1 to 59"),
        (["mdns", "Team 7"], "", "no host name"),
        (["tailscale", "car.local"], "", "no host name"),
        (["autostart", "task3", "--config", "robot.yaml"], "", "no launch 'task3'"),
        (["autostart", "task1", "--config", "nowhere.yaml"], "", "no such file"),
        (["autostart", "task1", "--config", "robot.yaml", "a=b"], "", "not ARG:=VALUE"),
    ],
)
def test_bad_input_is_refused_with_its_cause_before_any_change(pi, command, password, cause):
    before = pi.files()
    assert cause in pi.run(*command, password=password, status=2)
    assert (pi.files(), pi.calls()) == (before, [])


def test_a_missing_program_or_another_model_is_named(pi):
    (pi.bin / "nmcli").unlink()
    assert "apt-get install network-manager" in pi.run("hotspot", "car", status=2)
    pi.write("proc/device-tree/model", "Raspberry Pi 5 Model B\0")
    assert "not a Raspberry Pi 4" in pi.run("uart", status=2)


def test_a_network_that_netplan_refuses_leaves_the_working_one(pi):
    pi.run("campus", "lab")
    before = pi.files()
    pi.mock("netplan", "exit 1")
    assert "netplan refuses" in pi.run("campus", *USES["campus"], status=2)
    assert pi.files() == before


def test_the_vehicle_unit_runs_the_launch_in_the_teams_domain(tmp_path):
    pi = ScratchPi(tmp_path, checkout='Tan\'s "car" $HOME')
    pi.write(pi.checkout / ".pi/install/setup.bash", "export ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET")
    pi.mock("paddock", 'printf "%s\\n" "$ROS_DOMAIN_ID" "$ROS_AUTOMATIC_DISCOVERY_RANGE" "$@"')
    pi.run("domain", "08")
    pi.run("autostart", *USES["autostart"])
    unit = "etc/systemd/system/paddock-vehicle.service"
    assert "User=ubuntu" in pi.read(f"{unit}.d/user.conf")

    # systemd keeps ${NAME} as one word and splits $NAME. Its quotes in the file are the shell's.
    words = pi.read(unit).partition("ExecStart=")[2].splitlines()[0].split()
    command = " ".join(f'"{word}"' if "${" in word else word for word in words)
    values = pi.read("etc/paddock/vehicle.env")
    said = pi.run("run", "bash", "-c", f"{values}\n{command}")
    expected = ["8", "LOCALHOST", "launch", "task1", f"config:={tmp_path}/robot.yaml"]
    assert said.splitlines() == [*expected, "record_camera:=true"]
    assert pi.run("run", "paddock", ROS_DOMAIN_ID="9").split() == ["9", "LOCALHOST"]


def test_run_and_install_say_what_must_come_first(pi):
    (pi.checkout / ".pi/installed").unlink()
    assert "scripts/pi/install first" in pi.run("run", "paddock", status=2)
    assert "scripts/pi/install first" in pi.run("autostart", *USES["autostart"], status=2)
    assert "Jazzy is not in" in pi.run("install", status=2, PADDOCK_ROS=str(pi.folder))


def system_program(*command):
    environment = {"PATH": f"/usr/sbin:/usr/bin:{os.defpath}", "LC_ALL": "C.UTF-8"}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_systemd_accepts_every_unit_as_it_is_installed(pi):
    pi.run("rfcomm")
    pi.run("autostart", *USES["autostart"])
    folder = pi.root / "etc/systemd/system"
    for unit in (ROOT / "deploy/systemd").glob("paddock-*"):
        shutil.copy(unit, folder)
    shutil.copytree("/lib/systemd/system", pi.root / "lib/systemd/system", symlinks=True)
    (pi.root / "usr").mkdir(exist_ok=True)
    (pi.root / "usr/lib").symlink_to("../lib")
    pi.write("lib/systemd/system/bluetooth.service", "[Service]\nExecStart=/replaced\n")
    programs = "bin/bash bin/sh usr/bin/find usr/bin/rfcomm usr/bin/sdptool opt/paddock/bin/paddock"
    for program in [*programs.split(), "usr/libexec/bluetooth/bluetoothd"]:
        pi.mock(pi.root / program, "")
    units = sorted(path.name for path in folder.glob("paddock-*") if path.is_file())
    assert units == sorted(path.name for path in ROOT.glob("deploy/*/paddock-*"))

    def complaints():
        options = f"--root={pi.root}", "--man=no", "--recursive-errors=no"
        done = system_program("systemd-analyze", "verify", *options, *units, "bluetooth.service")
        return done.returncode, done.stdout + done.stderr

    assert complaints() == (0, "")
    pi.write(folder / "paddock-vehicle.service.d/typo.conf", "[Service]\nKilMode=mixed\n")
    assert "KilMode" in complaints()[1]


@pytest.mark.slow
@pytest.mark.parametrize("first_boot_had_wifi", [True, False])
def test_netplan_gives_both_networks_to_networkmanager(pi, first_boot_had_wifi):
    if not first_boot_had_wifi:
        pi.write("etc/netplan/50-cloud-init.yaml", "network: {version: 2}\n")
    # The generator alone: `netplan generate` would also call this machine's udev and systemd.
    generator = "/usr/libexec/netplan/generate"
    pi.mock("netplan", f'shift; exec {generator} "$@"')
    pi.run("hotspot", TEXTS[0], password=TEXTS[1])
    pi.run("campus", *USES["campus"], password=TEXTS[3])
    assert system_program(generator, "--root-dir", pi.root).returncode == 0

    profiles = {}
    for path in pi.root.glob("run/NetworkManager/system-connections/*"):
        profile = ConfigParser(interpolation=None)
        profile.read(path)
        profiles[profile["connection"]["id"]] = profile
    hotspot, campus = profiles["paddock-hotspot"], profiles["paddock-campus"]
    assert (hotspot["wifi"]["ssid"], hotspot["wifi-security"]["psk"]) == (TEXTS[0], TEXTS[1])
    assert (hotspot["wifi"]["mode"], hotspot["ipv4"]["method"]) == ("ap", "shared")
    assert campus["802-1x"]["password"] == TEXTS[3]
    assert campus["802-1x"]["domain-suffix-match"] == "radius.example.edu"
    assert len(profiles) == 2 + first_boot_had_wifi
    assert list(pi.root.glob("run/systemd/network/*wlan0*")) == []
