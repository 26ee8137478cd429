import pytest

from paddock_core.errors import InputError, naming, os_errors_as


@pytest.mark.parametrize("error", [InputError("bad"), InputError("map: bad"), OSError("bad")])
def test_the_place_stands_once_before_the_cause(error):
    with pytest.raises(InputError, match=r"^map: bad$"), naming("map", OSError):
        raise error


def test_an_error_of_a_kind_that_is_not_named_is_not_blamed_on_the_input():
    with pytest.raises(KeyError), naming("map", OSError):
        raise KeyError("bug")


def test_a_system_error_gives_its_cause_without_its_number(tmp_path):
    with pytest.raises(InputError, match=r"^not read: Is a directory$"), os_errors_as("not read"):
        tmp_path.read_text()
