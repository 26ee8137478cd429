import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed, value_of
from paddock_core.settings.robot_yaml import dump_settings, load_settings, yaml_value
from paddock_core.text_file import parse_yaml

HEAD = "/**:\n  ros__parameters:\n    "
NUMBERS = [name for name, entry in DECLARATIONS.items() if type(entry.default) in (int, float)]


def load(folder, text):
    (folder / "robot.yaml").write_bytes(text.encode())
    return load_settings(folder / "robot.yaml")


def test_every_default_is_within_its_own_range():
    defaults = {name: entry.default for name, entry in DECLARATIONS.items()}
    assert changed(Settings(), defaults) == Settings()


def test_every_number_is_refused_by_name_outside_its_range():
    for name in NUMBERS:
        entry = DECLARATIONS[name]
        low, high = entry.limits or (min(entry.choices), max(entry.choices))
        for value in (low - 1, high + 1, "nan"):
            with pytest.raises(InputError, match=f"^{name} is "):
                changed(Settings(), {name: value})


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("vehicle.top_speed_mps", "0.5", 0.5),
        ("vehicle.top_speed_mps", 1, 1.0),
        ("serial.baud", " 9600 ", 9600),
        ("serial.port", "007", "007"),
        ("task1.correct_drift", "FALSE", False),
    ],
)
def test_a_value_takes_its_settings_type(name, given, value):
    assert repr(value_of(changed(Settings(), {name: given}), name)) == repr(value)


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("serial.bawd", 1, "there is no setting serial.bawd; did you mean serial.baud?"),
        ("zzz", 1, "there is no setting zzz"),
        ("serial.rate_hz", 500, "serial.rate_hz is 500.0, outside its range of 5 to 100 Hz"),
        ("serial.baud", 9600.5, "serial.baud is 9600.5, but must be a whole number"),
        ("vehicle.width_m", "0,2", "vehicle.width_m is '0,2', but must be a number"),
        ("vehicle.width_m", True, "must be a number"),
        ("task1.correct_drift", 2, "must be true or false"),
        ("serial.port", 0, "must be text"),
        ("vehicle.tail_m", 0.3, "vehicle.tail_m must be less than vehicle.length_m"),
        ("vehicle.lock_speed_mps", 1, "must not be above vehicle.top_speed_mps"),
    ],
)
def test_a_bad_change_names_its_setting(name, given, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        changed(Settings(), {name: given})


def test_dumped_settings_load_unchanged_and_are_plain_yaml(tmp_path):
    settings = changed(Settings(), {"camera.device": 'a ! b: "c" #é', "serial.delay_s": 1e-5})
    text = dump_settings(settings)
    assert load(tmp_path, text) == settings
    assert yaml.safe_load(text)["/**"]["ros__parameters"]["serial"]["delay_s"] == 1e-5


@given(st.text() | st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.booleans())
def test_any_value_survives_yaml(value):
    assert repr(parse_yaml(f"key: {yaml_value(value)}")) == repr({"key": value})


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "serial:\n      baud: 9600\n",
        HEAD + "serial.baud: 9600",
        HEAD + "serial.baud: 9600\n    format_version: '1'",
        "\ufeff" + HEAD.replace("\n", "\r\n") + "serial: {baud: '9600'}\r\n",
    ],
)
def test_what_a_file_leaves_out_keeps_its_default(tmp_path, text):
    assert load(tmp_path, text) == changed(Settings(), {"serial.baud": 9600})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected the one key `/**`"),
        ("serial: {baud: 9600}", "expected the one key `/**`"),
        (HEAD + "serial.baud: 9600\nplanner: {}", "expected the one key `/**`"),
        (HEAD + "serial: {bawd: 9600}", "there is no setting serial.bawd"),
        (HEAD + "serial: {baud: 1}", "serial.baud is 1, outside its range"),
        (HEAD + "serial: {baud: }", "serial.baud holds no value"),
        (HEAD + "serial: {baud: 9600, baud: 19200}", "'baud' is given twice"),
        (HEAD + "serial: {baud: 9600}\n    serial.baud: 19200", "'serial.baud' is given twice"),
        (HEAD + "serial.baud:\xa09600\n    serial.rate_hz: 9", r"\xa09600"),
        (HEAD + "task1.time_limit_s: 6:00", "task1.time_limit_s is '6:00'"),
        (HEAD + "format_version: 2", "format_version is 2"),
    ],
)
def test_a_bad_file_is_refused_by_name_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"robot\.yaml: .*{re.escape(cause)}"):
        load(tmp_path, text)


@pytest.mark.parametrize(("given", "value"), [(" Auto", "auto"), ("1.02", 1.02), (1, 1.0)])
def test_a_number_that_may_be_auto_comes_back_from_its_file(tmp_path, given, value):
    settings = changed(changed(Settings(), {"truth.gyro_scale": 0.95}), {"truth.gyro_scale": given})
    assert repr(load(tmp_path, dump_settings(settings)).truth.gyro_scale) == repr(value)


@pytest.mark.parametrize("given", ["", "none", "1,02", True, "nan", 2])
def test_a_number_that_may_be_auto_takes_no_other_word(given):
    with pytest.raises(InputError, match=r"^truth.gyro_scale is .*(a number or auto|its range)"):
        changed(Settings(), {"truth.gyro_scale": given})
