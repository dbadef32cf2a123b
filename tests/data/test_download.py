import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from attrveil.data import adult
from attrveil.data.download import Remote, fetch
from attrveil.data.originals import gather
from attrveil.errors import InputError

BODY = bytes(range(256)) * 1000
IMPATIENT = {"timeout": 0.5, "pause": 0}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        whole = self.server.body
        body = {"page": b"\n<!DOCTYPE html><p>Quota exceeded", "corrupt": whole[::-1]}.get(
            fault, whole
        )
        self.send_response(503 if fault == "error" or self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("truncate", "stall") else body)
        if fault == "stall":
            self.server.finished.wait(20)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.finished = threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()

    def start(faults, body=BODY, name="data.bin"):
        server.faults, server.body = list(faults), body
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        return Remote(name, url, f"sha256:{hashlib.sha256(body).hexdigest()}")

    yield start
    server.finished.set()
    server.shutdown()
    server.server_close()


def test_retries_through_every_kind_of_fault(serve, tmp_path):
    remote = serve(["truncate", "stall", "page", "corrupt", "error"])
    assert fetch(remote, tmp_path, attempts=6, **IMPATIENT).read_bytes() == BODY
    assert [path.name for path in tmp_path.iterdir()] == ["data.bin"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("truncate", "IncompleteRead"),
        ("stall", "timed out"),
        ("page", "web page"),
        ("corrupt", "does not match"),
        ("error", "503"),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_nothing(serve, tmp_path, fault, cause):
    remote = serve([fault] * 2)
    with pytest.raises(InputError, match=cause) as caught:
        fetch(remote, tmp_path, attempts=2, **IMPATIENT)
    assert remote.url in str(caught.value)
    assert "data_dir" in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_second_address_takes_over(serve, tmp_path):
    good = serve([])
    remote = replace(good, url=good.url.replace("data.bin", "missing"), others=(good.url,))
    assert fetch(remote, tmp_path, attempts=2, **IMPATIENT).read_bytes() == BODY


def test_only_the_files_that_a_copy_lacks_are_downloaded(serve, tmp_path):
    (tmp_path / "labels.txt").write_text("mine")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("images/1.jpg", "pixels")
    images = serve([], packed.getvalue(), "images.zip")
    labels = replace(images, name="labels.txt")
    gather([labels, images], "faces", tmp_path, tmp_path / "out")
    [gathered] = (tmp_path / "out").iterdir()
    with zipfile.ZipFile(gathered) as files:
        assert {name: files.read(name) for name in files.namelist()} == {
            "labels.txt": b"mine",
            "1.jpg": b"pixels",
        }


def test_adult_comes_from_its_publisher_when_asked(serve, raw_adult, tmp_path, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in adult.MD5:
            archive.write(raw_adult / name, name)
    monkeypatch.setattr(adult, "ARCHIVE", serve([], packed.getvalue(), "adult.zip"))
    monkeypatch.setattr(adult, "PACKAGED", tmp_path / "nowhere")
    adult.obtain(tmp_path / "out", data_dir=None, download=True)
    assert (tmp_path / "out/adult.test").read_bytes() == (raw_adult / "adult.test").read_bytes()
