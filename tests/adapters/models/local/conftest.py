"""A loopback stand-in for the Hugging Face hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves `hub.folder` as the repository team/model."""
    folder, requests = tmp_path / "repository", []
    state = SimpleNamespace(cut_at=None, sent=0, served="team/model", gate=threading.Event())
    state.gate.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            status, body = 200, b""
            if not folder.exists() or f"{state.served}/" not in f"{self.path}/":
                status = 404
            elif self.path.startswith("/api/"):
                siblings = [{"rfilename": file.name} for file in folder.iterdir()]
                body = json.dumps({"id": "team/model", "siblings": siblings}).encode()
            else:
                body = (folder / self.path.rpartition("/")[2]).read_bytes()
            version = hashlib.sha256(body).hexdigest()
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
            self.send_response(206 if start else status)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            self.send_header("Content-Length", str(len(body) - start))
            self.send_header("ETag", version)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            if self.command == "GET" and "/resolve/" in self.path:
                state.gate.wait()
                state.sent += len(body[start : state.cut_at])
                self.wfile.write(body[start : state.cut_at])
            elif self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            """Keeps the test's output clean."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")

    def stop():
        state.gate.set()
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(folder=folder, requests=requests, stop=stop, state=state)
    stop()
