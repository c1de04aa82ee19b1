"""In-line requests reach the provider wherever mitmproxy's own would."""

import contextlib
import datetime
import http.client
import json
import socket
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import request
from tests.provider import Provider
from tests.recorder.clients import results
from tests.recorder.middle import mitmdump
from tests.recorder.test_bare import SCRIPT
from tests.recorder.test_inline import CHAT, LONG

pytestmark = pytest.mark.slow

NAME = "localhost"


def certificate(subject, key, issuer, issuer_key, extension):
    """With no key identifiers, like those of many company gateways."""
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in (issuer, subject))
    builder = x509.CertificateBuilder(*names, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


@contextlib.contextmanager
def provider_with_tls(folder):
    """Its certificate has only its name, and its authority is in `authority.pem`."""
    root, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    authority = certificate("root", root, "root", root, x509.BasicConstraints(ca=True, path_length=None))
    own = certificate(NAME, key, "root", root, x509.SubjectAlternativeName([x509.DNSName(NAME)]))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "authority.pem").write_bytes(authority)
    (folder / "own.pem").write_bytes(own + key.private_bytes(*form))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "own.pem")
    with Provider((), "Done.") as mock:
        mock.socket = context.wrap_socket(mock.socket, server_side=True)
        threading.Thread(target=mock.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    settings = ["--set", "probes_compressor=reference", "--set", f"probes_dir={home}/out"]
    settings += ["--set", f"ssl_verify_upstream_trusted_ca={home}/authority.pem"]
    with provider_with_tls(home) as mock, mitmdump(home, "-s", SCRIPT, *settings) as proxy:
        yield mock, proxy


# In mitmproxy's transparent, local and SOCKS modes too, a flow's host is an address.
@pytest.mark.parametrize("host", [NAME, "127.0.0.1"])
def test_a_provider_that_mitmproxy_trusts_is_reached_by_name_or_by_address(rig, host):
    mock, proxy = rig
    with socket.create_connection(("127.0.0.1", proxy.port)) as tunnel:
        tunnel.sendall(f"CONNECT {host}:{mock.server_port} HTTP/1.1\r\n\r\n".encode())
        assert b" 200 " in tunnel.recv(1000)
        with contextlib.closing(http.client.HTTPConnection(NAME, mock.server_port)) as client:
            context = ssl.create_default_context(cafile=proxy.authority)
            client.sock = context.wrap_socket(tunnel, server_hostname=NAME)
            client.request("POST", CHAT, json.dumps(to_wire(request(LONG))))
            assert b"Done." in client.getresponse().read()
    received = mock.received[-1]
    assert received.headers["host"] == f"{NAME}:{mock.server_port}"
    assert "handle=" in results(received.request)[0]
