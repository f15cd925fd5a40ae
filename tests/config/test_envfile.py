"""Reading the file of variables."""

import pytest

from config import envfile


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / ".env").write_bytes(content)
        return envfile.read(tmp_path / ".env")

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"KEY=a$b#c",
        b"  KEY = a$b#c  \n",
        b"\xef\xbb\xbfKEY=a$b#c\r\n",
        b"# mine\n\nexport KEY='a$b#c'\n",
        b'KEY="a$b#c" \n',
        b"KEY=a$b#c # from the console\n",
        b"KEY=\nKEY=a$b#c\n",
    ],
)
def test_file_is_read_as_people_write_it(read, content):
    assert read(content) == {"KEY": "a$b#c"}


@pytest.mark.parametrize("line", [b"KEY: hunter2", b"hunter2", b'KEY="hunter2', b"KEY=hunter2\0"])
def test_faulty_line_is_named_and_not_repeated(read, line):
    with pytest.raises(SystemExit, match=r"^Line 3 of ") as refusal:
        read(b"A=1\n\n" + line)
    assert "hunter2" not in str(refusal.value)


def test_another_encoding_is_refused(read):
    with pytest.raises(SystemExit, match="UTF-8"):
        read("KEY=1".encode("utf-16"))
