"""Files appear whole or not at all, and replace nothing unasked."""

import errno
import os

import pytest

from edgesport.errors import ArgumentError, OutputError, OutputExistsError
from edgesport.output import check_outputs, staged, write_error


def write_text(path, text, overwrite=False):
    with staged([path], overwrite=overwrite) as temporary:
        temporary[path].write_text(text, encoding="utf-8")


def test_text_is_written_with_its_folders_and_the_usual_permissions(tmp_path):
    path = tmp_path / "a" / "b" / "進球.json"
    write_text(path, "é")
    (plain := tmp_path / "plain").touch()
    assert list(path.parent.iterdir()) == [path]
    assert (path.read_bytes(), path.stat().st_mode) == ("é".encode(), plain.stat().st_mode)


def test_a_file_is_replaced_only_when_asked(tmp_path):
    write_text(path := tmp_path / "a", "old")
    with pytest.raises(OutputExistsError, match="already exists"):
        write_text(path, "new")
    assert path.read_text() == "old"
    write_text(path, "new", overwrite=True)
    assert path.read_text() == "new"


def test_no_hard_link_is_needed(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")
    write_text(tmp_path / "a", "on a FAT card")
    assert (tmp_path / "a").read_text() == "on a FAT card"


def test_a_file_that_appears_meanwhile_is_kept_and_none_of_the_set_is_written(tmp_path):
    ours, theirs = tmp_path / "a", tmp_path / "b"
    with pytest.raises(OutputExistsError), staged([ours, theirs]):
        assert not ours.exists()
        theirs.write_text("theirs")
    assert (list(tmp_path.iterdir()), theirs.read_text()) == ([theirs], "theirs")


def test_a_failure_removes_the_files_and_only_the_folders_made_for_them(tmp_path):
    (kept := tmp_path / "kept").mkdir()
    path = kept / "new" / "newer" / "a"
    with pytest.raises(KeyboardInterrupt), staged([path]) as temporary:
        temporary[path].write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [kept]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(link, tmp_path):
    (video := tmp_path / "match.mp4").touch()
    link(video, tmp_path / "alias.mp4")
    with pytest.raises(OutputExistsError, match="is an input"):
        check_outputs([tmp_path / "alias.mp4"], inputs=[str(video)], overwrite=True)


def test_folders_pipes_dangling_links_and_repeated_names_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "dangling").symlink_to("nowhere")
    with pytest.raises(OutputExistsError, match="is a folder"):
        check_outputs([tmp_path], overwrite=True)
    with pytest.raises(OutputExistsError):
        check_outputs([tmp_path / "pipe"], overwrite=True)
    with pytest.raises(OutputExistsError):
        check_outputs([tmp_path / "dangling"])
    with pytest.raises(ArgumentError, match="two outputs"):
        check_outputs([tmp_path / "a", tmp_path / "x" / ".." / "a"])


def test_errors_name_the_file_and_the_cause(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=r"file/a cannot be written: Not a directory\.$"):
        write_text(tmp_path / "file" / "a", "")
    assert "the disk is full" in str(write_error(tmp_path, OSError(errno.ENOSPC, "")))
