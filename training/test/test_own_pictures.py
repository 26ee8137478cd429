from dataclasses import astuple

import pytest
from training.own_pictures import own_pictures

from paddock_core.errors import InputError


def folder_of(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def data_set(root, label, names="names: [left, A]"):
    files = {"data.yaml": names, "train/labels/a.txt": label}
    return folder_of(root, files | {"train/images/a.JPG": "", "train/images/bare.png": ""})


def test_folders_are_named_by_card_in_any_spelling(tmp_path):
    files = ("Left arrow/a.jpg", "20/b.PNG", "20/._b.PNG", "20/Thumbs.db", "None/c.jpg")
    pictures = own_pictures(folder_of(tmp_path, dict.fromkeys(files, "")))
    assert {picture.path.name: picture.cards for picture in pictures} == {
        "a.jpg": ((39, None),),
        "b.PNG": ((20, None),),
        "c.jpg": (),
    }


@pytest.mark.parametrize(
    "label",
    ["1 0.5 0.5 0.2 0.4", "\ufeff1\t.5 .5 .2 .4\r\n\r\n", "1 0.4 0.3 0.6 0.3 0.6 0.7 0.4 0.7\n"],
)
@pytest.mark.parametrize("names", ["names: [left, A]", "names:\r\n  1: 20\r\n  0: 39\r\n"])
def test_a_data_set_gives_the_same_box_however_it_is_saved(tmp_path, label, names):
    labelled, bare = own_pictures(data_set(tmp_path, label, names))
    ((symbol, box),) = labelled.cards
    assert (symbol, astuple(box), bare.cards) == (20, pytest.approx((0.4, 0.3, 0.6, 0.7)), ())


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("2 .5 .5 .2 .2", "the class is 2"),
        ("0,.5,.5,.2,.2", "spaces between"),
        ("0 320 240 50 50", "fractions"),
        ("0 .5 .5 0 .2", "has a size"),
        ("0 .5 nan .2 .2", "coordinate"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(tmp_path, label, cause):
    with pytest.raises(InputError, match=rf"a\.txt, line 2: .*{cause}"):
        own_pictures(data_set(tmp_path, f"\n{label}"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no labelled pictures"),
        ({"a.jpg": ""}, "has no label"),
        ({"cats/a.jpg": ""}, "no card's: 'cats'"),
        ({"data.yaml": "names: [A]", "images/a.jpg": ""}, "labels: no such folder"),
    ],
)
def test_pictures_with_no_label_are_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        own_pictures(folder_of(tmp_path, files))
