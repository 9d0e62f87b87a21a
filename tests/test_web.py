"""The layer that the server and the studio share, over real sockets on loopback."""

import queue
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync import client

from fewwords import OptionError, web
from fewwords.web.access import Access
from fewwords.web.errors import ERROR_HANDLERS
from fewwords.web.running import Server
from fewwords.web.uploads import read_body, read_form

TOKEN = "a-secret-of-some-length"
LIMIT = 3_000_000


@contextmanager
def running(app, access=None, **options):
    """Serves `app` from a thread, and gives an HTTP client for it."""
    ready = queue.Queue()
    server = Server(app, access or Access(), ready.put, **options)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        url = ready.get(timeout=30)
        trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if access and access.certificate:
            trusted.load_verify_locations(access.certificate)
        with httpx.Client(base_url=url, verify=trusted, trust_env=False, timeout=30) as http:
            yield http
    finally:
        server.should_exit = True
        thread.join()


def connect(http, query="", **options):
    return client.connect(f"ws://{http.base_url.netloc.decode()}/{query}", proxy=None, **options)


def refusal(http, query="", **options):
    """The status and the body with which a WebSocket's handshake is refused."""
    with pytest.raises(InvalidStatus) as refused, connect(http, query, **options):
        pass
    return refused.value.response.status_code, refused.value.response.body.decode()


def raw_socket(url):
    address = urlsplit(str(url))
    return socket.create_connection((address.hostname, address.port), timeout=30)


async def _measure_body(request):
    return PlainTextResponse(str(len(await read_body(request, LIMIT))))


async def _measure_form(request):
    form = await read_form(request, LIMIT)
    await form.close()
    return PlainTextResponse(str(form["file"].size))


async def _echo(websocket):
    await websocket.accept()
    async for message in websocket.iter_bytes():
        await websocket.send_bytes(message)


APP = Starlette(
    routes=[
        Route("/", _measure_body, methods=["GET", "POST"]),
        Route("/form", _measure_form, methods=["POST"]),
        WebSocketRoute("/", _echo),
    ],
    exception_handlers=ERROR_HANDLERS,
)


@pytest.fixture(scope="module")
def local():
    with running(APP) as http:
        yield http


@pytest.fixture(scope="module")
def _locked():
    with running(APP, Access(token=TOKEN)) as http:
        yield http


@pytest.fixture
def locked(_locked):
    _locked.cookies.clear()
    return _locked


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_listening_beyond_loopback_needs_a_token(host):
    with pytest.raises(OptionError, match="needs a token"):
        Access(host)
    assert TOKEN not in repr(Access(host, token=TOKEN))


@pytest.mark.parametrize("token", ["", "two words", "a&b", "é"])
def test_a_token_must_fit_in_a_url(token):
    with pytest.raises(OptionError, match="fit in a URL"):
        Access(token=token)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:80", 200),
        ("LOCALHOST", 200),
        ("[::1]:2700", 200),
        ("rebound.example", 403),
        ("localhost.example:2700", 403),
        ("127.0.0.1.example", 403),
        ("localhost:80@rebound.example", 403),
    ],
)
def test_only_this_machines_names_are_served(local, host, status):
    assert local.get("/", headers={"host": host}).status_code == status


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1", ""])
def test_other_pages_are_refused(local, locked, origin):
    assert local.post("/", headers={"origin": origin}).status_code == 403
    assert locked.post(f"/?token={TOKEN}", headers={"origin": origin}).status_code == 403
    assert refusal(local, additional_headers={"origin": origin})[0] == 403


def test_an_allowed_origin_is_served_but_still_needs_the_token():
    allowed, other = {"origin": "https://app.example"}, {"origin": "http://app.example"}
    asking = {"access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization"
    with running(APP, Access(token=TOKEN, origins=["HTTPS://App.Example:443/"])) as http:
        replies = [
            http.options("/", headers=allowed | asking),
            http.post("/", headers=allowed),
            http.post("/", headers=allowed | {"authorization": f"Bearer {TOKEN}"}),
            http.options("/", headers=other | asking),
            http.post("/", headers=other | {"authorization": f"Bearer {TOKEN}"}),
        ]
        assert [reply.status_code for reply in replies] == [200, 401, 200, 400, 403]
        readers = [reply.headers.get("access-control-allow-origin") for reply in replies]
        assert readers == [allowed["origin"]] * 3 + [None] * 2
        assert refusal(http, f"?token={TOKEN}", additional_headers=other)[0] == 403
        with connect(http, f"?token={TOKEN}", additional_headers=allowed) as websocket:
            websocket.send(b"abc")
            assert websocket.recv() == b"abc"


@pytest.mark.parametrize("origin", ["*", "null", "app.example", "https://*.example", "http://a/b"])
def test_an_allowed_origin_names_one_site(origin):
    with pytest.raises(OptionError, match="is not an origin"):
        Access(origins=[origin])


def test_the_apps_own_page_is_served(local):
    origin = str(local.base_url).rstrip("/")
    assert local.post("/", headers={"origin": origin}, content=b"abc").text == "3"
    with connect(local, origin=origin) as websocket:
        websocket.send(b"abc")
        assert websocket.recv() == b"abc"


@pytest.mark.parametrize(("use", "status"), [("audio", 403), ("iframe", 403), ("document", 200)])
def test_another_page_may_link_here_but_not_embed(local, use, status):
    reply = local.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": use})
    assert (reply.status_code, reply.headers["x-frame-options"]) == (status, "DENY")


def test_the_token_is_required(locked):
    assert locked.get("/").status_code == 401
    assert locked.get("/", headers={"authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert locked.get("/?token=é").status_code == 401
    assert refusal(locked, "?token=wrong")[0] == 401
    assert not locked.cookies
    assert locked.get("/", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    with connect(locked, f"?token={TOKEN}") as websocket:
        websocket.send(b"abc")
        assert websocket.recv() == b"abc"


def test_a_browsers_first_visit_gets_a_cookie_and_nothing_logs_the_token(locked, caplog):
    caplog.set_level("DEBUG")
    cookie = locked.get(f"/?token={TOKEN}").headers["set-cookie"]
    assert "HttpOnly; SameSite=Strict" in cookie
    assert TOKEN not in cookie
    assert locked.post("/").status_code == 200
    with connect(locked, f"?token={TOKEN}"):
        pass
    assert not [record for record in caplog.records if record.name.startswith("uvicorn")]


def test_a_body_past_the_limit_is_refused_with_or_without_its_length(local):
    assert local.post("/", content=bytes(LIMIT)).text == str(LIMIT)
    for content in (bytes(LIMIT + 1), iter([bytes(LIMIT), b"x"])):
        reply = local.post("/", content=content)
        assert reply.status_code == 413
        assert "larger than 3 MB" in reply.json()["error"]["message"]


@pytest.mark.parametrize(("length", "status"), [(10**12, b"413"), (10, b"408")])
def test_a_body_that_never_comes_is_not_waited_for(local, monkeypatch, length, status):
    monkeypatch.setattr("fewwords.web.uploads.UPLOAD_SECONDS", 0.05)
    with raw_socket(local.base_url) as connection:
        head = f"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(1000).split()[1] == status


def test_a_form_is_not_spooled_to_disk(local, monkeypatch):
    monkeypatch.delattr(tempfile, "TemporaryFile")
    assert local.post("/form", files={"file": bytes(2_500_000)}).text == "2500000"


@pytest.mark.parametrize(
    "kind", ["application/json", "multipart/form-data", "multipart/form-data; boundary=x"]
)
def test_a_malformed_form_is_a_clean_error(local, kind):
    reply = local.post("/form", content=b"{}\r\n", headers={"content-type": kind})
    assert (reply.status_code, reply.json()["error"]["type"]) == (400, "bad_request")


def test_a_websocket_message_past_the_limit_closes_only_its_connection(local):
    with connect(local) as other, connect(local) as websocket:
        with pytest.raises(ConnectionClosed):  # noqa: PT012  # either call may meet the closing
            websocket.send(bytes(web.running.MAX_MESSAGE_BYTES + 1))
            websocket.recv()
        other.send(b"abc")
        assert other.recv() == b"abc"


def test_idle_connections_are_closed(monkeypatch):
    monkeypatch.setattr(web.running, "REQUEST_SECONDS", 0.5)
    with running(APP, idle_seconds=0.5) as http, raw_socket(http.base_url) as half_a_request:
        half_a_request.sendall(b"GET / HT")
        with connect(http) as websocket, pytest.raises(ConnectionClosed, match=r"Idle for 0\.5 s"):
            websocket.recv(timeout=30)
        assert half_a_request.recv(1) == b""


@pytest.mark.parametrize("before", [b"", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"])
def test_a_head_that_trickles_in_is_cut_off(monkeypatch, before):
    monkeypatch.setattr(web.running, "REQUEST_SECONDS", 0.3)
    with running(APP) as http, raw_socket(http.base_url) as connection:
        connection.sendall(before + b"GET /")
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(200):
                time.sleep(0.05)
                connection.sendall(b"a")


def test_a_slow_request_and_a_busy_websocket_outlast_the_limits(monkeypatch):
    def slow_body():
        for _ in range(12):
            time.sleep(0.1)
            websocket.send(b"a")
            yield websocket.recv()

    monkeypatch.setattr(web.running, "REQUEST_SECONDS", 0.6)
    with running(APP, idle_seconds=0.8) as http, connect(http) as websocket:
        assert http.post("/", content=slow_body()).text == "12"


def test_a_websocket_whose_client_stops_reading_is_ended():
    ended = threading.Event()

    async def flood(websocket):
        await websocket.accept()
        try:
            with suppress(WebSocketDisconnect):
                while True:
                    await websocket.send_bytes(bytes(500_000))
        finally:
            ended.set()

    app = Starlette(routes=[WebSocketRoute("/", flood)])
    with running(app, idle_seconds=0.3) as http, raw_socket(http.base_url) as connection:
        connection.sendall(
            b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert ended.wait(10)


def test_a_port_in_use_is_explained(local):
    with pytest.raises(OptionError, match=f"Port {local.base_url.port} is in use"):
        Server(APP, Access(port=local.base_url.port), print).run()


def test_a_bad_certificate_is_explained(tmp_path):
    path = tmp_path / "certificate.pem"
    with pytest.raises(OptionError, match=r"certificate\.pem cannot be read"):
        Server(APP, Access(certificate=path), print).run()
    path.write_text("Dear diary")
    with pytest.raises(OptionError, match=r"certificate\.pem cannot be used for TLS"):
        Server(APP, Access(certificate=path), print).run()


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL's command makes the certificate")
def test_tls(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    with running(APP, Access(token=TOKEN, certificate=certificate, key=key)) as https:
        assert https.base_url.scheme == "https"
        assert https.get(f"/?token={TOKEN}").headers["set-cookie"].endswith("Secure")
