from hypothesis import given
from hypothesis import strategies as st

from paddock_core.lines import LineSplitter

CHUNKS = st.lists(st.sampled_from([b"a", b"bcd", b"\r", b"\n", b"\xc3", b"\xa9"])).map(b"".join)


def test_lines_lose_their_endings_and_an_unfinished_one_waits():
    splitter = LineSplitter(4)
    assert splitter.feed(b"abcd\r\n\nabcde\n\xff\nab") == ["abcd", "", None, "\ufffd"]
    assert splitter.feed(b"c\n") == ["abc"]


def test_a_long_line_is_reported_once_and_before_it_ends():
    splitter = LineSplitter(4)
    assert [splitter.feed(data) for data in (b"abcde", b"fghij", b"k\nok\n")] == [
        [None],
        [],
        ["ok"],
    ]


@given(st.lists(CHUNKS))
def test_where_the_stream_is_cut_changes_no_line(chunks):
    splitter = LineSplitter(4)
    lines = [line for chunk in chunks for line in splitter.feed(chunk)]
    assert lines == LineSplitter(4).feed(b"".join(chunks))
