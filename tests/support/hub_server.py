"""A stand-in for the Hugging Face Hub on 127.0.0.1, with a fault injectable at each route."""

import json
import re
import sys
import threading
from base64 import b64decode
from collections import defaultdict, deque
from dataclasses import dataclass, field
from fnmatch import fnmatch
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex
from urllib.parse import parse_qs, unquote, urlsplit

NAME = "team/gridplan"
WRITER, READER = "hf_" + token_hex(16), "hf_" + token_hex(16)

_REPO = r"(?P<name>[^/]+/[^/]+)"
ROUTES = {
    "create": ("POST", "/api/repos/create"),
    "validate": ("POST", "/api/validate-yaml"),
    "info": ("GET", rf"/api/datasets/{_REPO}(?:/revision/(?P<revision>[^/]+))?"),
    "refs": ("GET", rf"/api/datasets/{_REPO}/refs"),
    "tree": ("GET", rf"/api/datasets/{_REPO}/tree/(?P<revision>[^/]+)/?(?P<path>.*)"),
    "paths": ("POST", rf"/api/datasets/{_REPO}/paths-info/(?P<revision>[^/]+)"),
    "preupload": ("POST", rf"/api/datasets/{_REPO}/preupload/(?P<revision>[^/]+)"),
    "batch": ("POST", rf"/datasets/{_REPO}\.git/info/lfs/objects/batch"),
    "put": ("PUT", r"/storage/(?P<path>\w+)"),
    "commit": ("POST", rf"/api/datasets/{_REPO}/commit/(?P<revision>[^/]+)"),
    "tag": ("POST", rf"/api/datasets/{_REPO}/tag/(?P<revision>[^/]+)"),
    "head": ("HEAD", rf"/datasets/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"),
    "get": ("GET", rf"/datasets/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"),
}
WRITES = {"create", "preupload", "batch", "put", "commit", "tag"}


@dataclass
class Fault:
    answer: int | str | None = None
    """A status, "drop" (hang up), "stall" (never answer) or `None` (answer as usual)."""
    lands: bool = False
    """The request takes effect before the answer goes wrong."""
    headers: dict = field(default_factory=dict)
    first: object = None
    """A function to call first: what someone else does at this very moment."""


class Refusal(Exception):
    def __init__(self, status, message, code=None):
        headers = {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {})
        self.answer = status, headers, {"error": message}


class Repo:
    def __init__(self, private=True):
        self.private, self.commits, self.tags, self.branches = private, {}, {}, {}
        self.commit({".gitattributes": b"*.parquet filter=lfs\n"})

    @property
    def head(self):
        return self.branches["main"]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, changes):
        """Adds a commit to the main branch. `None` for a file's content deletes it."""
        files = (self.files if self.commits else {}) | changes
        self.branches["main"] = token_hex(20)
        self.commits[self.head] = {path: data for path, data in files.items() if data is not None}
        return self.head

    def resolve(self, revision):
        commit = (self.tags | self.branches).get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "No such revision", "RevisionNotFound")
        return commit


@dataclass
class Request:
    body: bytes
    headers: object
    query: dict
    name: str = ""
    repo: Repo = None
    commit: str = ""
    path: str = ""

    @property
    def files(self):
        return self.repo.commits[self.commit]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()
        self.reset()

    def reset(self):
        self.repos, self.objects, self.log, self.faults = {}, {}, [], defaultdict(deque)

    def fail(self, route, answer=None, times=1, after=0, **details):
        """Lets `after` requests to a route through, and spoils the next `times`."""
        assert route in ROUTES
        self.faults[route] += [Fault()] * after + [Fault(answer, **details)] * times

    def handle_error(self, request, address):
        """A client may hang up; anything else is the stand-in's own fault and is printed."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)

    def answer(self, route, request, name=None, revision=None, path=""):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            if token not in ("", WRITER, READER):
                raise Refusal(401, f"Invalid token {token}")
            if name:
                request.repo = self.repos.get(name)
                if not request.repo or (request.repo.private and not token):
                    raise Refusal(404 if token else 401, "Repository not found", "RepoNotFound")
                request.name, request.commit = name, request.repo.resolve(revision or "main")
            if route in WRITES - {"put"} and token != WRITER:
                raise Refusal(403 if token else 401, "You may not write here")
            request.path = path
            result = getattr(self, f"on_{route}")(request)
        except Refusal as refusal:
            status, headers, body = refusal.answer
            return status, headers | {"X-Repo-Commit": request.commit}, body
        return result if isinstance(result, tuple) else (200, {}, result)

    def on_create(self, request):
        asked = json.loads(request.body)
        name = f"{asked['organization']}/{asked['name']}"
        found = {"url": f"{self.url}/datasets/{name}"}
        if name in self.repos:
            return 409, {}, found | {"error": "The repo exists"}
        self.repos[name] = Repo(asked.get("visibility") == "private" or bool(asked.get("private")))
        return found

    def on_validate(self, request):
        if "license: nonsense" in json.loads(request.body)["content"]:
            return 400, {}, {"errors": [{"message": '"license" must be a known one'}]}
        return {}

    def on_info(self, request):
        siblings = [
            {"rfilename": path, "size": len(data), "blobId": _blob(data), "lfs": _lfs(path, data)}
            for path, data in request.files.items()
        ]
        known = {"id": request.name, "sha": request.commit, "private": request.repo.private}
        return known | {"siblings": siblings}

    def on_refs(self, request):
        def listing(refs):
            return [{"name": name, "ref": name, "targetCommit": refs[name]} for name in refs]

        # As in git, a tag may be an object with a hash of its own.
        tags = {name: _blob(name.encode()) for name in request.repo.tags}
        return {"branches": listing(request.repo.branches), "tags": listing(tags), "converts": []}

    def on_tree(self, request):
        prefix = request.path + "/" if request.path else ""
        deep = request.query.get("recursive", [""])[0].lower() == "true"
        found = [
            entry
            for path, entry in _entries(request.files).items()
            if path.startswith(prefix) and (deep or "/" not in path[len(prefix) :])
        ]
        if not found:
            raise Refusal(404, "No such folder", "EntryNotFound")
        return found

    def on_paths(self, request):
        entries = _entries(request.files)
        paths = parse_qs(request.body.decode())["paths"]
        return [entries[path] for path in paths if path in entries]

    def on_preupload(self, request):
        asked = json.loads(request.body)
        ignored = (asked.get("gitIgnore") or request.files.get(".gitignore", b"").decode()).split()
        files = [
            {
                "path": path,
                "uploadMode": "lfs" if _lfs(path, b"") else "regular",
                "shouldIgnore": any(fnmatch(path, pattern) for pattern in ignored),
            }
            for path in (file["path"] for file in asked["files"])
        ]
        return {"files": files}

    def on_batch(self, request):
        objects = json.loads(request.body)["objects"]
        for each in objects:
            if each["oid"] not in self.objects:
                each["actions"] = {"upload": {"href": f"{self.url}/storage/{each['oid']}"}}
        return {"objects": objects}

    def on_put(self, request):
        if sha256(request.body).hexdigest() != request.path:
            raise Refusal(400, "The object does not match its hash")
        self.objects[request.path] = request.body
        return {}

    def on_commit(self, request):
        header, *lines = map(json.loads, request.body.splitlines())
        if header["value"].get("parentCommit", request.commit) != request.commit:
            raise Refusal(412, "The branch has moved")
        changes = {}
        for key, value in ((line["key"], line["value"]) for line in lines):
            if key == "file":
                changes[value["path"]] = b64decode(value["content"])
            elif key == "lfsFile" and value["oid"] in self.objects:
                changes[value["path"]] = self.objects[value["oid"]]
            elif key == "deletedFile" and value["path"] in request.files:
                changes[value["path"]] = None
            else:
                raise Refusal(400, f"Cannot apply {key} to {value['path']}")
        commit = request.repo.commit(changes)
        url = f"{self.url}/datasets/{request.name}/commit/{commit}"
        return {"commitOid": commit, "commitUrl": url}

    def on_tag(self, request):
        if (tag := json.loads(request.body)["tag"]) in request.repo.tags:
            raise Refusal(409, "The tag exists")
        request.repo.tags[tag] = request.commit
        return {}

    def on_get(self, request):
        if (data := request.files.get(request.path)) is None:
            raise Refusal(404, "No such file", "EntryNotFound")
        headers = {"ETag": f'"{_blob(data)}"', "X-Repo-Commit": request.commit}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "")):
            first, last = int(span[1]), min(int(span[2] or len(data)), len(data) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            return 206, headers, data[first : last + 1]
        return 200, headers, data

    on_head = on_get


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        hub, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(body, self.headers, parse_qs(url.query))
        for route, (method, pattern) in ROUTES.items():
            if method == self.command and (found := re.fullmatch(pattern, url.path)):
                parts = {key: unquote(text) for key, text in found.groupdict("").items()}
                return self.serve_route(hub, route, request, parts)
        return self.reply(404, {}, {"error": "No such route"})

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def serve_route(self, hub, route, request, parts):
        with hub.lock:
            hub.log.append(route)
            fault = hub.faults[route].popleft() if hub.faults[route] else Fault()
            if fault.first:
                fault.first()
            if fault.answer is None or fault.lands:
                answer = hub.answer(route, request, **parts)
        if fault.answer is None:
            self.reply(*answer)
        elif fault.answer == "stall":
            self.rfile.read()
        elif fault.answer != "drop":
            # Gateways answer in HTML, and the Hub itself in JSON.
            page = b"<html>Gateway</html>" if fault.answer >= 500 else {"error": "Injected"}
            self.reply(fault.answer, fault.headers, page)

    def reply(self, status, headers, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _blob(data):
    return sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _lfs(path, data):
    mark = sha256(data).hexdigest()
    found = {"sha256": mark, "oid": mark, "size": len(data), "pointerSize": 130}
    return found if path.endswith(".parquet") else None


def _entries(files):
    entries = {}
    for path, data in files.items():
        for end in re.finditer("/", path):
            entries[path[: end.start()]] = {"type": "directory", "oid": "0" * 40}
        entries[path] = {"type": "file", "oid": _blob(data), "size": len(data)}
        entries[path]["lfs"] = _lfs(path, data)
    return {path: entry | {"path": path} for path, entry in entries.items()}
