import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

from orchestrator.market.app import create_app
from orchestrator.market.core import Market
from orchestrator.market.server import serving
from testbed.market_load import Worker, stock


def test_no_reply_leaves_before_its_flush_and_those_who_wait_share_one(tmp_path):
    stock(tmp_path, 8)
    disk, flushes = threading.Event(), []
    with closing(Market(tmp_path)) as market, serving(create_app(market)) as url, ThreadPoolExecutor(8) as pool:
        with market.transaction():
            tokens = [market.workers.sign_up(f"worker {number}") for number in range(8)]
        workers = [Worker(f"{url}/join/{token}") for token in tokens]
        market.store.flush = lambda: flushes.append(disk.wait())
        accepts = [pool.submit(each.browser.send, each.page, each.page.form("/accept")) for each in workers]
        held = 0
        while held < 8:
            early = wait(accepts, 0.02).done
            with market.transaction():
                held = market.store.value("SELECT count(*) FROM assignments")
        disk.set()
        assert not early and all(each.result().layout.frame for each in accepts)
        assert len(flushes) <= 2
        for each in workers:
            each.connection.close()
