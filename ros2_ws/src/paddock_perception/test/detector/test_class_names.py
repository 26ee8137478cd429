import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_perception.detector.class_names import card_id, card_ids, listed_names

SPELLINGS = {
    11: ("1", "One", "Number 1", "id11", "11_one"),
    20: ("a", "Alphabet A", "AlphabetA", "id20_A", "20 - red A", " 20 "),
    28: ("S", "alphabet_s"),
    39: ("Left", "left_arrow", "LeftArrow", "ARROW-LEFT"),
    40: ("Stop", "circle", "stop sign"),
    41: ("Bullseye", "bull's eye", "bulls-eye", "target", "10", "0", "id99", "bullseye-id10"),
}


@pytest.mark.parametrize("card", SPELLINGS)
def test_the_usual_spellings_of_a_card_are_known(card):
    assert {card_id(name) for name in SPELLINGS[card]} == {card}


@given(st.sampled_from([*NAMES]), st.sampled_from(["{0}", "{1}", "id{0}", "{0}_{1}", "card {1}"]))
def test_every_card_is_known_by_id_and_by_symbol(card, form):
    assert card_id(form.format(card, NAMES[card])) == card


@pytest.mark.parametrize("name", ["", "10_A", "42", "class1", "car", "arrow", "39_right", "O"])
def test_a_name_that_is_unknown_or_at_odds_with_itself_has_no_id(name):
    assert card_id(name) is None


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        (range(31), "named 0 to 30"),
        (range(3), "named 0 to 2"),
        (range(1, 32), "1' and '.*11' would both"),
    ],
)
@pytest.mark.parametrize("form", ["{}", "id{}", "image_{}"])
def test_classes_named_by_their_index_are_refused_and_not_taken_for_digits(numbers, cause, form):
    with pytest.raises(InputError, match=cause):
        card_ids([form.format(number) for number in numbers])


def test_one_number_may_be_spelled_in_two_ways():
    assert card_ids(["old_11", "new_11", "10", "bullseye_id10"]) == (11, 11, 41, 41)


def test_a_rename_gives_an_unusual_class_its_card():
    assert card_ids(["99", "L", "A"], "99=bullseye, L = 39") == (41, 39, 20)


@pytest.mark.parametrize("renames", ["99", "98=stop", "99=cat"])
def test_a_rename_of_no_class_or_to_no_card_is_refused(renames):
    with pytest.raises(InputError, match="class_names has"):
        card_ids(["99"], renames)


def test_names_are_listed_by_their_index_and_gaps_are_refused():
    assert listed_names({1: "A", 0: 39}) == listed_names([39, "A"]) == ["39", "A"]
    with pytest.raises(InputError, match="numbered from 0"):
        listed_names({1: "A", 2: "B"})
