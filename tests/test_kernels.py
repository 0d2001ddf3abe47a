"""The check that the compiled kernels match their sources."""

import os
import time
import zlib

import pytest

import prodsys
from prodsys import kernels


def test_sources_are_read_again_only_after_they_are_touched(tmp_path, monkeypatch):
    source, digest, read, checksum = tmp_path / "a.py", tmp_path / kernels.DIGEST_FILE, [], kernels._checksum
    source.write_bytes(b"one")
    digest.write_text(f"{zlib.crc32(b'one'):08x} a.py\n", "utf-8")
    os.utime(digest, (0, 0))
    later = time.time() + 10
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(kernels, "_PACKAGE", str(tmp_path))
    monkeypatch.setattr(kernels, "compiled", lambda: True)
    monkeypatch.setattr(kernels, "_checksum", lambda name: read.append(name) or checksum(name))
    for _ in range(2):
        kernels.require_fresh.__wrapped__()
    assert read == ["a.py"]
    source.write_bytes(b"two")
    os.utime(source, (later, later))
    for _ in range(2):
        with pytest.raises(prodsys.InputError, match="do not match their sources"):
            kernels.require_fresh.__wrapped__()
