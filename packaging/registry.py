"""An npm registry on loopback that has only the packages in one folder."""

import base64
import hashlib
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def manifest(tarball: Path) -> dict[str, Any]:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile("package/package.json")
        assert file is not None
        return dict(json.load(file))


def serve(folder: Path) -> str:
    """Gives the registry's URL. It runs until this process ends."""
    pages: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = pages.get(self.path.lstrip("/"))
            self.send_response(404 if page is None else 200)
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}/"
    for tarball in folder.glob("*.tgz"):
        package, content = manifest(tarball), tarball.read_bytes()
        name, version = package["name"], package["version"]
        digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
        dist = {"tarball": url + tarball.name, "integrity": f"sha512-{digest}"}
        listing = {
            "name": name,
            "dist-tags": {"latest": version},
            "versions": {version: {**package, "dist": dist}},
            # pnpm passes over what was published in the last day.
            "time": {version: "2020-01-01T00:00:00Z"},
        }
        pages[name], pages[tarball.name] = json.dumps(listing).encode(), content
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url
