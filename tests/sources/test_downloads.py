"""A local server stands in for the Hub and for GitHub, to send what they should not."""

import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download, hf_hub_download

from tokfair.backends import fetch, locate
from tokfair.core.config import TokenizerSpec
from tokfair.core.errors import InputError, UnavailableError
from tokfair.sources import catalog, downloads

FILES = {"vocab.txt": b"[UNK]\na\n", "tokenizer.json": b'{"model": {"vocab": {}}}'}
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 1355256\n"


@pytest.fixture
def serve():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            status, headers, content = server.answer(self.path)
            self.send_response(status)
            described = {"Content-Length": len(content), "ETag": '"a"', "X-Repo-Commit": "0" * 40}
            for name, value in (described | headers).items():
                self.send_header(name, value)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def start(answer):
        server.answer = answer
        return f"http://127.0.0.1:{server.server_port}"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield start
        server.shutdown()


def point_the_hub_at(url, monkeypatch):
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    for module in (constants, file_download):  # huggingface-hub 0.x keeps a copy in the second
        monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)


@pytest.fixture
def model_hub(serve, monkeypatch, tmp_path):
    """Serves one model's files, after as many refusals as `statuses` holds."""
    state = SimpleNamespace(files={"vocab.txt": b"[UNK]\na\n"}, statuses=[])

    def answer(path):
        if state.statuses:
            return state.statuses.pop(), {"Retry-After": "0"}, b""
        name = path.rpartition("/")[2]
        if name not in state.files:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        return 200, {"ETag": f'"{name.encode().hex()}"'}, state.files[name]

    state.answer = answer
    point_the_hub_at(serve(lambda path: state.answer(path)), monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "users-own"))
    monkeypatch.setenv("TOKFAIR_CACHE", str(tmp_path / "cache"))
    return state


def located(name="hf:some/model"):
    return locate(TokenizerSpec(source=name))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {}, POINTER), "Git LFS pointer"),
        ((200, {}, b'{"model": {"vocab": {"a'), "cut short"),
        ((401, {"X-Error-Code": "GatedRepo"}, b""), "Accept the terms at https://huggingface.co/"),
    ],
)
def test_a_bad_answer_from_the_hub_is_named_and_not_kept(answer, message, model_hub, cli, tmp_path):
    model_hub.answer = lambda _: answer
    done = cli("fetch", "-t", "gpt2", "-t", "hf:some/model")
    assert (done.returncode, done.stdout.count(message)) == (3, 2)
    kept = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not answer[2] or answer[2] not in kept


@pytest.mark.parametrize("name", ["vocab.txt", "tokenizer.json"])
@pytest.mark.parametrize("trouble", ["HF_HUB_OFFLINE", 429, 503])
def test_what_is_cached_serves_when_the_hub_does_not(name, trouble, model_hub, monkeypatch):
    model_hub.files = {name: FILES[name], "tokenizer_config.json": b'{"do_lower_case": false}'}
    first = located()
    model_hub.statuses = [trouble if trouble != "HF_HUB_OFFLINE" else 500] * 99
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", trouble == "HF_HUB_OFFLINE")
    assert located().fingerprint == first.fingerprint


def test_a_dead_network_is_not_retried(model_hub, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("It waited to retry."))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        point_the_hub_at(url, monkeypatch)
        with pytest.raises(UnavailableError, match="no connection"):
            located()
        with pytest.raises(UnavailableError, match="no connection"):
            downloads.download(url, None, offline=False)


def test_one_429_does_not_stop_a_first_download(model_hub):
    model_hub.files, model_hub.statuses = FILES, [429]
    assert located().files[0].name == "tokenizer.json"


def test_offline_the_users_own_hub_cache_serves_and_is_left_alone(model_hub, monkeypatch):
    model_hub.files = {"tokenizer.json": FILES["tokenizer.json"]}
    theirs = Path(hf_hub_download("some/model", "tokenizer.json"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert located().files == (theirs,)
    with pytest.raises(UnavailableError, match="not in the cache"):
        located("hf:other/model")
    theirs.write_bytes(b"{")
    with pytest.raises(InputError, match="cut short"):
        located()
    assert theirs.exists()


def test_an_entry_that_names_its_class_is_not_run_from_a_tokenizer_json(model_hub):
    model_hub.files = FILES | {"bpe.codes": b""}
    folder = fetch.catalogued(catalog.tokenizers()["phobert"], offline=False)
    assert {"vocab.txt", "bpe.codes"} <= {path.name for path in folder.iterdir()}


def test_clear_all_leaves_none_of_the_hubs_blobs(model_hub, cli, tmp_path):
    folder = located().files[0].parents[3]
    blob = folder / "blobs" / "ab" / ("ab" * 32)  # where huggingface-hub 2 shares a file
    blob.parent.mkdir(parents=True)
    blob.write_bytes(bytes(5000))
    (mine := folder / "notes.txt").write_text("not tokfair's")
    assert json.loads(cli("cache", "--json").stdout)["bytes"]["hub-tokenizers"] > 5000
    assert cli("cache", "--clear-all").returncode == 0
    assert {path for path in folder.iterdir() if path.name != "CACHEDIR.TAG"} == {mine}


def test_a_download_is_verified_and_then_serves_offline(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKFAIR_CACHE", str(tmp_path))
    digest = hashlib.sha256(b"whole").hexdigest()
    url = serve(lambda _: (200, {}, b"whol"))
    with pytest.raises(UnavailableError, match="cut short"):
        downloads.download(url, digest, offline=False)
    serve(lambda _: (200, {}, b"whole"))
    downloads.download(url, digest, offline=False)
    assert downloads.download(url, digest, offline=True).read_bytes() == b"whole"
