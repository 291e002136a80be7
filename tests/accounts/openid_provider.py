"""A small OpenID Connect provider on loopback, which checks what a real one does, and can be made to misbehave."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256

CLIENT, SECRET = "clinsynth", "its-secret"


def base64url(content):
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


def new_key():
    return rsa.generate_private_key(65537, 2048)


class Provider(ThreadingHTTPServer):
    """Whoever comes to sign in is the person that `claims` describes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = self.signing_key = new_key()
        self.claims, self.grants = {}, {}

    def id_token(self, claims):
        header = {"alg": "RS256" if self.signing_key else "none", "kid": "one"}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
        signature = self.signing_key.sign(signed.encode(), padding.PKCS1v15(), SHA256()) if self.signing_key else b""
        return f"{signed}.{base64url(signature)}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/authorize":
            self.authorize(dict(parse_qsl(url.query)))
        elif url.path == "/keys":
            modulus = base64url(provider.key.public_key().public_numbers().n.to_bytes(256))
            self.answer({"keys": [{"kty": "RSA", "kid": "one", "n": modulus, "e": "AQAB"}]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self.answer({name: provider.issuer + path for name, path in paths.items()})

    def authorize(self, asked):
        now, code = int(time.time()), secrets.token_hex()
        usual = {"iss": self.server.issuer, "aud": CLIENT, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        self.server.grants[code] = asked, {**usual, **self.server.claims}
        self.send_response(302)
        self.send_header("Location", f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")
        self.end_headers()

    def do_POST(self):
        given = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, claims = self.server.grants.pop(given["code"], ({}, None))
        if (
            self.headers["Authorization"] != f"Basic {base64.b64encode(f'{CLIENT}:{SECRET}'.encode()).decode()}"
            or asked.get("code_challenge") != base64url(hashlib.sha256(given["code_verifier"].encode()).digest())
            or asked["redirect_uri"] != given["redirect_uri"]
        ):
            self.answer({"error": "invalid_grant"}, 400)
        else:
            self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": self.server.id_token(claims)})

    def answer(self, document, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        provider.shutdown()
