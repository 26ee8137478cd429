import pytest

from paddock_core.errors import InputError
from paddock_floor.boot_counter import next_boot
from paddock_floor.config import FloorConfig, unknown_variables


def test_the_defaults_hold_for_unset_and_empty_variables():
    config = FloorConfig.from_environment({"FLOTTE_PRIO": " ", "FLOTTE_SCHLUESSEL": ""}, "c1")
    assert config == FloorConfig(b"", "c1", "standort", 2.0, 2.0, 1.5, 60.0, 0, 45301, ())


def test_every_variable_is_read_as_people_type_it():
    names = "SCHLUESSEL KENNUNG GRUPPE TAKT_MS RAEUM_M FREIGABE_M WARTEN_S PRIO ANSCHLUSS ADRESSEN"
    values = (
        "lang und geheimü ",
        "7",
        "lager\r",
        "500",
        "0,9",
        "1.",
        "20",
        "-2",
        "5000",
        "a.b, 10.0.0.2:9,a.b,",
    )
    environ = {f"FLOTTE_{name}": value for name, value in zip(names.split(), values, strict=True)}
    config, peers = FloorConfig.from_environment(environ), (("a.b", 5000), ("10.0.0.2", 9))
    assert config == FloorConfig(
        "lang und geheimü ".encode(), "7", "lager", 0.5, 0.9, 1, 20, -2, 5000, peers
    )
    assert ("geheim" in repr(config), unknown_variables(environ)) == (False, [])


@pytest.mark.parametrize(
    "assignment",
    [
        *("TAKT_MS=0", "TAKT_MS=2s", "TAKT_MS=30000", "RAEUM_M=nan", "RAEUM_M=-1", "WARTEN_S=inf"),
        *("FREIGABE_M=0", "PRIO=1.5", "ANSCHLUSS=70000", "GRUPPE=a\nb", "KENNUNG=" + "9" * 200),
        *(
            "ADRESSEN=a:0",
            "ADRESSEN=a b",
            "ADRESSEN=a;b",
            "ADRESSEN=::1",
            "ADRESSEN=,",
            "ADRESSEN=a..b",
        ),
    ],
)
def test_a_bad_value_is_refused_by_its_variable_s_name(assignment):
    name, value = f"FLOTTE_{assignment}".split("=")
    with pytest.raises(InputError, match=name):
        FloorConfig.from_environment({name: value})


def test_a_misspelt_variable_is_named_without_its_value():
    (warning,) = unknown_variables({"FLOTTE_SCHLÜSSEL": "geheim", "PATH": ""})
    assert ("FLOTTE_SCHLUESSEL" in warning, "geheim" in warning) == (True, False)


def test_the_boot_is_the_last_plus_one_or_the_clock_if_that_is_more(tmp_path, caplog):
    folder = tmp_path / "state"
    assert [next_boot(folder, "../7", s) for s in (100.9, 100, 0, 500)] == [100, 101, 102, 500]
    assert (next_boot(folder, "8", 0), len(list(folder.iterdir())), caplog.text) == (1, 2, "")


@pytest.mark.parametrize("text", ["", "7", '{"paddock_floor_boot": 1, "boot": "7"}'])
def test_a_damaged_counter_is_named_and_replaced(tmp_path, caplog, text):
    (tmp_path / "floor-boot-7.json").write_text(text)
    assert [next_boot(tmp_path, "7", 100) for _ in range(2)] == [100, 101]
    assert caplog.text.count("floor-boot-7.json") == 1


def test_a_folder_that_cannot_be_written_is_named(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert next_boot(tmp_path / "file", "7", 100) == 100
    assert "floor.state_dir" in caplog.text


@pytest.mark.parametrize("key", ["x", "geheim-15-bytes", " " * 20, "geheim" + " " * 20])
def test_a_key_under_16_bytes_is_refused_without_showing_it(key):
    with pytest.raises(InputError, match="FLOTTE_SCHLUESSEL is shorter than 16 bytes") as refusal:
        FloorConfig.from_environment({"FLOTTE_SCHLUESSEL": key}, "c1")
    assert "geheim" not in str(refusal.value)
