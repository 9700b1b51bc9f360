"""A text file as UTF-8 bytes, and finding lines in it without splitting it."""

import gzip
import io
import mmap
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import charset_normalizer
import numpy as np
from charset_normalizer import CharsetMatch

from eigenflow.errors import InputError
from eigenflow.readers.limits import Memory
from eigenflow.readers.long_text import LongText, is_packed

# A table has too few words to tell one legacy code page from another: given all of them, a
# detector takes many Western files for Thai, Urdu or Chinese.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
BATCH_BYTES = 16_000_000
BLOCK_BYTES = 1 << 18
Text = bytes | mmap.mmap | LongText  # UTF-8


def read_text(path: Path, setting: str, memory: Memory) -> tuple[Text, str]:
    """Return the file as UTF-8 in which \\n ends each line, and the encoding that it had."""
    content = _content(path, memory)
    if content is None:
        with (gzip.open if is_packed(path) else open)(path, "rb") as file:
            blocks = iter(partial(file.read, BLOCK_BYTES), b"")
            encoding = _match(blocks, BATCH_BYTES, setting, path.name).encoding
        return LongText(path, encoding), encoding
    match = _match(_blocks(content), len(content), setting, path.name)
    if match.encoding != "utf_8" or match.bom:
        content = str(content, match.encoding).removeprefix("\ufeff").encode()
    if content.find(b"\r") >= 0 and count_of(content, b"\r") != count_of(content, b"\n"):
        content = content[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content, match.encoding


def _content(path: Path, memory: Memory) -> bytes | mmap.mmap | None:
    """The file's bytes, or None if they are to be streamed."""
    if not is_packed(path):
        if memory.streams_bytes(path.stat().st_size):
            return None
        memory.check_bytes(path.stat().st_size, "The file", path.name)
        if path.stat().st_size <= BATCH_BYTES:
            return path.read_bytes()
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    content = io.BytesIO()
    with gzip.open(path) as packed:
        while content.write(packed.read(BATCH_BYTES)):
            if memory.streams_bytes(content.tell()):
                return None
            memory.check_bytes(content.tell(), "The unpacked file", path.name)
    return content.getvalue()


def _match(
    blocks: Iterable[bytes | memoryview], most: int, encoding: str, source: str
) -> CharsetMatch:
    """Show the library the file's start and its accents, however far down, up to `most` bytes."""
    shown = bytearray()
    for block in (np.frombuffer(block, np.uint8) for block in blocks):
        if not shown or max(shown[-1], block.max()) > 127:
            shown += block.data
        if len(shown) > most and shown[-1] <= 127:  # The cut must not split a letter.
            break
    match = charset_normalizer.from_bytes(
        bytes(shown),
        cp_isolation=ENCODINGS if encoding == "auto" else [encoding.lower().removesuffix("-sig")],
        # A table is no prose, so symbols in it are no sign of a wrong encoding.
        threshold=float("inf"),
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"The file is not text in {'a usual encoding' if encoding == 'auto' else encoding}.",
            place=source,
            remedy="Save it as UTF-8, or name its encoding in data.encoding, such as cp1251.",
        )
    return match


def _blocks(text: Text) -> Iterator[bytes | memoryview]:
    view = text if isinstance(text, LongText) else memoryview(text)
    return (view[at : at + BLOCK_BYTES] for at in range(0, len(view), BLOCK_BYTES))


def count_of(text: Text, byte: bytes) -> int:
    """Count several times as fast as bytes.count."""
    blocks = (np.frombuffer(block, np.uint8) for block in _blocks(text))
    return sum(int(np.count_nonzero(block == byte[0])) for block in blocks)


def after_lines(text: Text, count: int) -> int:
    at = 0
    for _ in range(count):
        at = text.find(b"\n", at) + 1 or len(text)
    return at


def before_lines(text: Text, count: int) -> int:
    at = len(text)
    for _ in range(count):
        at = text.rfind(b"\n", 0, max(at - 1, 0)) + 1
    return at


def record_end(text: Text, start: int, near: int, quote: bytes, most: int) -> int:
    """Find the first line end from `near` on that is not within quotes, or is past `most`."""
    quotes = 0
    while True:
        end = text.find(b"\n", near) + 1 or len(text)
        if text.find(quote, start, end) >= 0:
            quotes += count_of(text[start:end], quote)
        if quotes % 2 == 0 or end >= min(most, len(text)):
            return end
        start = near = end
