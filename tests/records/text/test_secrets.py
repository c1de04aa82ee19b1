import json
import random
import string
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.records.text.secrets import find_secrets, mask_secrets


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made up here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits
JWT = f"{noise(33)}.{noise(60)}.{noise(43)}"

# The text, with § where the secret stands, and the secret.
SECRETS = [
    ("OPENAI sk-§ was refused", noise(48)),
    ("sk-proj-§", f"{noise(70)}_{noise(50)}-{noise(30)}"),
    ("x-api-key: sk-ant-api03-§", f"{noise(93)}AA"),
    ("Incorrect API key provided: sk-or-v1-§.", noise(64, HEX)),
    ("stripe.api_key = 'sk_live_§'", noise(24)),
    ("origin https://ghp_§@github.com/acme/shop.git (fetch)", noise(36)),
    ("github_pat_§", f"{noise(22)}_{noise(59)}"),
    ("glpat-§", noise(20)),
    ("SLACK=xoxb-§", f"{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}"),
    ("aws_access_key_id = AKIA§", noise(16, UPPER)),
    ("aws_secret_access_key = §", f"{noise(13)}/{noise(7)}+{noise(18)}"),
    ('{"SecretAccessKey": "§", "Expiration": "2026-01-01"}', noise(40)),
    ('{"SessionToken": "§"}', f"{noise(5000)}=="),
    ("GET /v1beta/models?key=AIza§&alt=sse", noise(35)),
    ("hf_§", noise(34, string.ascii_letters)),
    ("//registry.example/:_authToken=npm_§", noise(36)),
    ("session eyJ§ expired", JWT),
    ("https://hooks.slack.com/services/§", f"T{noise(8, UPPER)}/B{noise(9, UPPER)}/{noise(24)}"),
    ("postgres://shop:§@db.internal:5432/shop", "hunter2"),
    ("redis://:§@cache:6379/0", "s3cr%40t"),
    ("amqp://guest:§@mq/", "p@ssw0rd"),
    ("DB_PASSWORD=§\nDB_PORT=5432", "hunter"),
    ("DB_PASSWORD=§\r\nDB_PORT=5432", "Tr0ub4dor&3"),
    ("DB_PASSWORD=§", "x9(k;Lm,2[q"),
    ('export MYSQL_PWD="§"', "correct-horse"),
    ('DB_PASSWORD="§"', "correct horse battery"),
    ('{"password": "§"}', "$ecr3t!pass"),
    ('{"password": "§"}', "#Winter2026"),
    ("PGPASSWORD=§ psql -h db", "s3cret"),
    ("spring.datasource.password=§", "Summer2026"),
    ("database:\n  password: §\n  port: 5432", "Summer2026"),
    ("  password: §\n", "Tr0ub4dor&3"),
    ("data:\n  password: §", "cGFzc3dvcmQxMjM="),
    ("- name: DB_PASSWORD\n  value: §\n- name: PORT", "Summer2026"),
    ('{"name": "API_TOKEN", "value": "§"}', noise(20)),
    ("Server=db;User Id=sa;Password=§;Encrypt=true", "Adm1n!x"),
    ("AccountName=shop;AccountKey=§;EndpointSuffix=core", f"{noise(86)}=="),
    ("<password>§</password>", "Summer2026"),
    ("mysql --user root --password=§ shop", "Summer2026"),
    ("docker login --password § registry.example", "Summer2026"),
    ("curl -u admin:§ https://shop.example/api", "Summer2026"),
    ("machine shop.example login bot password §", "Summer2026"),
    ("CREATE USER shop WITH PASSWORD '§';", "Summer2026"),
    ("> Authorization: Bearer §\n> Accept: */*", noise(40)),
    ("Authorization: Basic §", "dXNlcjpodW50ZXI="),
    ("Authorization: ApiKey §", noise(40)),
    ("{'Authorization': 'token §'}", noise(40, HEX)),
    ("Cookie: theme=dark; sessionid=§", noise(32)),
    ("Set-Cookie: sid=§; Path=/; Domain=shop.example.com; Expires=Wednesday", noise(26)),
    ("https://bucket.example/a?X-Amz-Signature=§&X-Amz-Expires=60", noise(64, HEX)),
    ("https://shop.example/cb?access_token=§&state=1", noise(30)),
    ('{"client_secret":"§","scope":"read"}', f"{noise(5)}~{noise(20)}.{noise(9)}"),
    ("api_key: §", "3f2b8c1e-9a4d-4e7b-8c55-0d1e2f3a4b5c"),
    ("API_KEY=§", noise(32, string.ascii_lowercase)),
    ("API_TOKEN=§", noise(24, string.digits)),
    ("MISTRAL_KEY=§", noise(32)),
    ("SECRET_KEY = '§'", f"django-insecure-{noise(20)}#$%(&{noise(21)}"),
    ('{"auths": {"registry.example": {"auth": "§"}}}', "Ym90OlN1bW1lcjIwMjY="),
    ("    client-key-data: §", noise(2200)),
    ("TELEGRAM_BOT_TOKEN=§", f"{noise(10, string.digits)}:{noise(35)}"),
    ("Größe İ \ud800 api_key=§", noise(20)),
]

NO_SECRETS = [
    "max_tokens=4096, prompt_tokens: 120000000, token_count=52",
    '{"input_tokens": 1200, "token": null, "password": "", "secret": true}',
    "password = request.form['password']",
    "self.api_key = api_key or os.environ.get('OPENAI_API_KEY')",
    "def login(user: str, password: str, token: Token2 | None = None):",
    "api_key=settings.oauth2_key, password=self.password1",
    "password=new_password, token=access_token_v2",
    "DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=<your key>\nTOKEN=$GITHUB_TOKEN\nSECRET={{ vault_secret }}",
    "API_KEY=your-api-key-here\nPASSWORD=********",
    "PWD=/home/dev/shop\nOLDPWD=/home/dev\nPWD=C:\\work",
    "GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/shop-2026.json",
    "error: password authentication failed for user shop",
    '{"password": "This field is required."}',
    "Invalid token: expected 2 segments",
    "SyntaxError: Unexpected token: 'identifier1'",
    "tests/test_login.py::test_password PASSED\nsrc/token.py:120: error: bad type",
    "tests/test_token::test_refresh_v2 FAILED",
    "src/auth/password:12:def check():",
    "task-5f2b8c1e9a4d4e7b8c550d1e2f3a risk-Assessment-For-The-Year-2026",
    "commit 3f2b8c1e9a4d4e7b8c550d1e2f3a4b5c6d7e8f90",
    "https://shop.example:8443/users/@ada and git@github.com:acme/shop.git",
    "Signature: read(path: str) -> bytes",
    "secretName: shop-tls-2026\ntokenizer: cl100k_base",
    "Authorization: Bearer $TOKEN",
    'if header.startswith("Bearer ") and not header.endswith(" "):',
    "price_per_token = price_per_1m / 1_000_000\nsignature = asn1.decode_signature",
    "def sign(private_key: Ed25519PrivateKey, kind='urn:ietf:params:oauth:token-type:saml2'):",
    "model,token,count\nsmall,word,12",
    "connect(\n    user, password,\n    host, port2026,\n)",
    "Bearer authentication is required",
    "PRIMARY_KEY=customer_id\nCACHE_KEY=users_v2",
    "<<ccr:3f2b8c1e9a4d 37_rows_offloaded>> [352 tokens compressed. Retrieve more: hash=3f2b8c1e9a4d4e7b]",
    '{"token": "<<ccr:3f2b8c1e9a4d,base64,400B>>", "password": "<<ccr:3f2b8c1e9a4d,string,397B>>"}',
    "-----BEGIN CERTIFICATE-----\n" + noise(64) + "\n-----END CERTIFICATE-----",
]


def found(text):
    return [text[start:end] for start, end in find_secrets(text)]


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=[ascii(text) for text, _ in SECRETS])
def test_a_secret_is_found_whole_also_inside_a_json_string(text, secret):
    text = text.replace("§", secret)
    assert found(text) == [secret]
    wrapped = json.dumps({"output": f"first line\n{text}\nlast line"})
    assert found(wrapped) == [secret]
    assert found(json.dumps({"result": wrapped})) == [secret]


@pytest.mark.parametrize("text", NO_SECRETS)
def test_code_counts_and_placeholders_are_left_alone(text):
    assert found(text) == []
    assert found(json.dumps({"output": text})) == []


def test_a_password_is_found_past_an_escape_in_it():
    assert found(r'{"password": "Sum\"mer\\20\u00e926", "port": 1}') == [r"Sum\"mer\\20\u00e926"]


@pytest.mark.parametrize("layout", ["{}", "   12\t{}", "+{}", "    {}\r"])
@pytest.mark.parametrize("is_cut", [False, True])
def test_each_line_of_a_private_key_is_found(layout, is_cut):
    lines = [noise(64), f"{noise(30)}/+{noise(32)}", noise(11)[:8]]
    block = ["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"]
    if is_cut:
        block, lines = block[:3], lines[:2]
    text = "\n".join(map(layout.format, block))
    for form in (text, json.dumps(text)):
        assert [secret.removeprefix("+") for secret in found(form)] == lines


def test_code_that_names_a_private_key_keeps_what_follows():
    assert (
        found('if text.startswith("-----BEGIN PRIVATE KEY-----"):\n    loadPrivateKeyFromString(text)') == []
    )


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " | "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n"])
def test_a_column_of_secrets_is_found_by_its_heading(separator, newline):
    rows = [
        ["Name", "Password", "API Key", "Age"],
        ['"Lovelace, Ada\nand; more"', "Summer2026", noise(20), "36"],
        ["bob", '"hunter"', "none", "41"],
    ]
    text = newline.join(["Users", *map(separator.join, rows), "see a,b2345"])
    assert found(text) == found(json.dumps(text)) == ["Summer2026", noise(20), "hunter"]


@pytest.mark.parametrize("gutter", ["     {}\t", "{}→"])
def test_a_column_is_found_behind_line_numbers(gutter):
    text = f"{gutter.format(1)}password,user,\n{gutter.format(2)}Summer2026,ada,"
    assert found(text) == found(json.dumps(text, ensure_ascii=False)) == ["Summer2026"]


@pytest.mark.parametrize("table", ["user,password\nada,Summer2026", '"user","password"\n"","Summer2026"\n'])
def test_a_column_is_found_in_a_table_that_is_a_whole_json_string(table):
    wrapped = json.dumps({"output": table, "metadata": {"exit_code": 0, "seconds": 1}})
    assert found(table) == found(wrapped) == ["Summer2026"]


PIECES = [text.replace("§", secret[:60]) for text, secret in SECRETS] + list("\\\"'\n=: ")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map("".join))
def test_masking_keeps_offsets_and_changes_nothing_else(text):
    masked, spans = mask_secrets(text), find_secrets(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    hidden = {at for start, end in spans for at in range(start, end)}
    assert masked == "".join("*" if at in hidden else character for at, character in enumerate(text))


REPEATS = [
    *[
        "a",
        "\\",
        " ",
        "sk-",
        "sk-a",
        "eyJ",
        "eyJabcdefgh/",
        "ya29.",
        "://",
        "://a:",
        "://a:b",
        "SG.a",
        "-u a",
    ],
    *[
        "token",
        "token=",
        'token="',
        "token=a",
        "password=a.",
        "pwd=/",
        "cookie:",
        "cookie=a",
        "cookie ",
        "_key=",
    ],
    *[
        "secret\\\\\\",
        "password,\n",
        "password,",
        "a,password\n",
        "-----BEGIN PRIVATE KEY-----",
        "token=your_",
    ],
    *["curl ", 'a,password\n"', "curl -u a", "token='token=\"", "password|", "a1_", "login a password "],
]


@pytest.mark.slow
@pytest.mark.parametrize("unit", REPEATS)
@pytest.mark.parametrize("opening", ["", "-----BEGIN PRIVATE KEY-----\npassword"])
def test_work_grows_in_step_with_the_text(opening, unit):
    def cost(size):
        text = opening + unit * (size // len(unit))
        start = time.process_time()
        find_secrets(text)
        return time.process_time() - start

    # Eight times the text: a quadratic search would take 64 times as long.
    assert cost(160_000) < 24 * cost(20_000) + 0.05
