"""A Hugging Face hub on 127.0.0.1, with a CDN for its large files on a second port."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

MODEL = "owner/model"


def is_large(name):
    return name.endswith(".safetensors")


def etag_of(name, data):
    if is_large(name):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def send_file(self, name, data, headers):
        hub = self.server.hub
        fault = hub.faults.get(name) if self.command == "GET" else None
        if isinstance(fault, int):
            return self.reply(fault, {"Content-Length": 0})
        half = len(data) // 2
        body = {
            "cut": data[:half],
            "cut quietly": data[:half],
            "corrupt": data[:half] + bytes([data[half] ^ 1]) + data[half + 1 :],
            "long": data + b" ",
        }.get(fault, data)
        self.reply(200, {**headers, "Content-Length": len(data if fault == "cut" else body)})
        if self.command == "GET":
            self.wfile.write(body[:half])
            if fault == "stall":
                hub.stalled.set()
                hub.resume.wait(120)
            self.wfile.write(body[half:])

    def do_GET(self):
        hub = self.server.hub
        is_cdn = self.server is hub.cdn
        token = self.headers["Authorization"]
        hub.requests.append((is_cdn, self.command, self.path, token))
        place, revision, name = self.path.rsplit("/", 2)
        if not is_cdn and (detour := hub.detours.get((self.command, name))):
            return self.reply(302, {"Location": detour + self.path})
        if name in hub.lost:
            return self.reply(404, {})
        commit = hub.main if revision == "main" else revision
        if place == "/owner/renamed/resolve":
            return self.reply(307, {"Location": f"/{MODEL}/resolve/{revision}/{name}"})
        known = place in (f"/{MODEL}/resolve", "/files")
        if not is_cdn and (not known or (hub.token and token != f"Bearer {hub.token}")):
            return self.reply(401, {"WWW-Authenticate": "Bearer"})
        data = hub.commits.get(commit, {}).get(name)
        if data is None:
            return self.reply(404, {"X-Repo-Commit": commit})
        if place == "/files":
            return self.send_file(name, data, {"ETag": '"not-the-hash"'})

        hub.main = hub.next_main or hub.main
        etag = hub.etags.get(name, etag_of(name, data))
        headers = {"X-Repo-Commit": hub.claimed_commits.get(name, commit)}
        if not hub.redirects:
            return self.send_file(name, data, {**headers, "ETag": f'W/"{etag}"'})
        headers |= {"X-Linked-ETag": f'"{etag}"', "Content-Length": 0}
        location = f"/files/{commit}/{name}"
        if is_large(name):
            headers["X-Linked-Size"] = len(data)
            location = f"http://127.0.0.1:{hub.cdn.server_port}{location}"
        self.reply(302 if is_large(name) else 307, {**headers, "Location": location})

    do_HEAD = do_GET


class Server(ThreadingHTTPServer):
    def __init__(self, hub, address=("127.0.0.1", 0)):
        super().__init__(address, Handler)
        self.hub = hub
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)  # without HTTPServer's look-up of the address's name
        self.server_port = self.server_address[1]

    def handle_error(self, request, address):
        """Clients hang up in many of the tests."""


class MockHub:
    def __init__(self, files, address=("127.0.0.1", 0)):
        self.main = "a" * 40
        self.next_main = None  # main moves here once it has been asked for
        self.files = files
        self.commits = {self.main: files}
        self.token = None
        self.redirects = True
        self.faults, self.etags, self.claimed_commits = {}, {}, {}  # by file name
        self.detours = {}  # (method, file name): another endpoint
        self.lost = set()  # names that get the bare 404 of a proxy
        self.requests = []  # (to the CDN, method, path, authorization)
        self.stalled, self.resume = threading.Event(), threading.Event()
        self.front, self.cdn = Server(self, address), Server(self)
        self.endpoint = f"http://{address[0]}:{self.front.server_port}"

    def downloads(self):
        return [
            path.rsplit("/", 1)[1]
            for _, method, path, _ in self.requests
            if method == "GET" and path.startswith("/files/")
        ]

    def close(self):
        self.resume.set()
        for server in (self.front, self.cdn):
            server.shutdown()
            server.server_close()
