from pathlib import Path

import pytest

from paddock_core import disk
from paddock_core.disk import locked, rename, write_whole


@pytest.mark.parametrize("synced", [False, True])
def test_the_new_text_takes_the_place_of_the_old_with_the_mode_given(tmp_path, synced):
    (file := tmp_path / "file").write_text("old")
    write_whole(file, "né", tmp_path / "draft", 0o600, synced)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == ("né".encode(), 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_a_write_that_fails_leaves_the_old_text_and_no_draft(tmp_path):
    (file := tmp_path / "file").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_whole(file, "\ud800", tmp_path / "draft")
    assert (file.read_text(), list(tmp_path.iterdir())) == ("old", [file])


def test_a_rename_waits_while_another_program_on_windows_has_the_file_open(tmp_path, monkeypatch):
    (draft := tmp_path / "draft").touch()
    (in_use := PermissionError()).winerror = 32
    failures, replace = [in_use] * 3, Path.replace

    def replace_when_free(*paths):
        if failures:
            raise failures.pop()
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", replace_when_free)
    assert rename(draft, tmp_path / "file").exists()
    failures += [in_use] * 3
    monkeypatch.setattr(disk, "_IN_USE_FOR_S", -1)
    with pytest.raises(PermissionError):
        rename(tmp_path / "file", draft)


def test_only_a_folder_can_be_locked_and_only_once(tmp_path):
    (file := tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError), locked(file):
        pass
    with locked(tmp_path), pytest.raises(BlockingIOError), locked(tmp_path):
        pass
