"""An OpenID provider on loopback. Whoever it is asked about is `claims`."""

import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT = {"client_id": "signoff", "client_secret": "s3cret"}


@cache
def key(name):
    return RSAKey.generate_key(2048, {"kid": "1"})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        if address.path == "/authorization":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            server.codes[code] = asked
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            return self.reply({}, 302, Location=back)
        endpoints = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")}
        documents = {
            "/.well-known/openid-configuration": {"issuer": server.url, "jwks_uri": f"{server.url}/keys", **endpoints},
            "/keys": KeySet([key("own")]).as_dict(private=False),
            "/userinfo": server.userinfo,
        }
        return self.reply(documents[address.path])

    def do_POST(self):
        server, given = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = server.codes.pop(given["code"], {})
        challenge = urlsafe_b64encode(sha256(given["code_verifier"].encode()).digest()).decode().rstrip("=")
        login = "Basic " + b64encode(":".join(CLIENT.values()).encode()).decode()
        if asked.get("code_challenge") != challenge or self.headers["Authorization"] != login:
            return self.reply({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": server.url, "aud": "signoff", "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims | server.claims, key(server.signer))
        return self.reply({"access_token": "access", "token_type": "Bearer", "id_token": token})

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.codes, server.claims, server.userinfo, server.signer = {}, {}, {}, "own"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
