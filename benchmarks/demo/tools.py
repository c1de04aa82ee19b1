"""What the demo agent's tools give back: a made-up shop whose checkout broke after a deploy."""

import hashlib
import json
import random
import uuid

_SERVICES = ("checkout", "catalog", "search", "accounts", "gateway", "mailer")
_SUITES = ("cart", "catalog", "coupons", "inventory", "invoices", "orders", "refunds", "shipping", "tax")
_ROUTES = ("GET /v2/cart", "POST /v2/cart/items", "GET /v2/shipping/rates", "POST /v2/checkout")


def commit(service: str, index: int) -> str:
    return hashlib.sha256(f"{service}{index}".encode()).hexdigest()[:12]


def deployments() -> str:
    """An API listing."""
    rng = random.Random(1)
    rows = [
        {
            "id": 4839 - index,
            "service": (service := _SERVICES[(index + 1) % len(_SERVICES)]),
            "commit": commit(service, index),
            "state": "live" if index < len(_SERVICES) else "replaced",
            "p95_ms": 2870 if index == 5 else rng.randint(80, 420),
            "url": f"https://deploy.example.com/{service}/runs/{4839 - index}",
        }
        for index in range(18)
    ]
    return json.dumps({"environment": "production", "deployments": rows}, indent=2)


def failing_tests() -> str:
    """A pytest run with two failures."""
    passing = "\n".join(
        f"{f'tests/test_{name}.py ' + '.' * (6 + len(name) * 5 % 11):<73}[{10 * (index + 1):3}%]"
        for index, name in enumerate(_SUITES)
    )
    return f"""\
============================= test session starts ==============================
platform linux -- Python 3.12.4, pytest-8.3.2, pluggy-1.5.0
rootdir: /srv/shop
collected 105 items

{passing}
tests/test_checkout.py ....F..F.                                         [100%]

=================================== FAILURES ===================================
__________________________ test_concurrent_checkouts ___________________________

    async def test_concurrent_checkouts(client, carts):
>       orders = await gather(*(client.checkout(cart) for cart in carts))

tests/test_checkout.py:88:
shop/checkout/service.py:141: in place_order
    async with self.pool.acquire() as connection:
shop/db/pool.py:57: in acquire
    raise PoolTimeout(self.size, self.timeout)
E   shop.db.PoolTimeout: all 5 connections busy after 2.5s

____________________________ test_retry_charges_once ___________________________

    async def test_retry_charges_once(client, cart, payments):
        await client.checkout(cart, retries=1)
>       assert payments.charged(cart) == cart.total
E       AssertionError: assert Decimal('259.80') == Decimal('129.90')

tests/test_checkout.py:132: AssertionError
----------------------------- Captured log teardown ----------------------------
INFO     shop.db.pool:pool.py:93 draining the connection pool
INFO     shop.payments.fake:fake.py:40 forgetting recorded charges
=========================== short test summary info ============================
FAILED tests/test_checkout.py::test_concurrent_checkouts
FAILED tests/test_checkout.py::test_retry_charges_once
======================== 2 failed, 103 passed in 14.62s ========================
"""


def service_log() -> str:
    """A log whose trouble is in the middle."""
    rng = random.Random(2)
    order = uuid.UUID(int=rng.getrandbits(128), version=4)
    trouble = {
        111: "WARN  connection pool is full size=5 waiting=38",
        114: f"ERROR payment captured twice for order {order}",
        115: "ERROR could not write /var/spool/shop/refunds.queue: No space left on device",
    }
    lines = []
    for index in range(240):
        usual = f"INFO  {rng.choice(_ROUTES)} status=200 duration_ms={rng.randint(18, 240)}"
        lines.append(f"2026-03-04T09:{41 + index // 60}:{index % 60:02}Z {trouble.get(index, usual)}")
    return "\n".join(lines) + "\n"


def search_hits() -> str:
    """A search of the repository."""
    return """\
CHANGELOG.md:12:- Read `pool_size` from the environment, so that each service can set its own.
README.md:64:Raise `pool_size` if requests wait for a connection.
deploy/base/settings.yaml:18:  pool_size: 20
deploy/production/accounts.yaml:22:  pool_size: 20
deploy/production/catalog.yaml:22:  pool_size: 30
deploy/production/checkout.yaml:24:  db_pool_size: 50
deploy/production/search.yaml:19:  pool_size: 12
deploy/staging/checkout.yaml:24:  pool_size: 10
docs/operations/database.md:41:Keep the sum of every `pool_size` below the server's `max_connections`.
docs/operations/database.md:58:A service whose `pool_size` is too small queues requests, and then times out.
scripts/load_test.py:73:    parser.add_argument("--pool-size", dest="pool_size", type=int)
shop/checkout/service.py:36:        self.pool = Pool(settings.database_url, size=settings.pool_size)
shop/db/metrics.py:27:    gauge("db.pool_size", pool.size, service=settings.service_name)
shop/db/pool.py:21:    def __init__(self, url: str, size: int) -> None:  # size is pool_size
shop/settings.py:44:    pool_size: int = 5
tests/conftest.py:29:    return Settings(database_url=database.url, pool_size=Settings.pool_size)
tests/test_settings.py:15:def test_pool_size_comes_from_the_environment(monkeypatch):
"""


def settings() -> str:
    """The file that holds the mistake."""
    return "service: checkout\ndatabase:\n  db_pool_size: 50\n"
