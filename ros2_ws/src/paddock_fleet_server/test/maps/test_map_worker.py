"""The process that works on maps. `test_map_routes.py` has it behind the API."""

import asyncio
import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
from real_fleet import until

from paddock_core.errors import InputError
from paddock_fleet_server.maps import worker
from paddock_fleet_server.writer import NotStoredError


def with_worker(scenario):
    async def run():
        one = worker.MapWorker()
        try:
            await scenario(one)
        finally:
            one.close()

    asyncio.run(run())


def test_job_that_takes_too_long_is_killed_and_the_next_one_runs(monkeypatch):
    async def scenario(one):
        first = await one.run(os.getpid)
        with monkeypatch.context() as patch:
            patch.setattr(worker, "LONGEST_JOB_S", 0.1)
            with pytest.raises(InputError, match=r"took over 0\.1 s"):
                await one.run(time.sleep, 600)
        assert await one.run(os.getpid) != first
        assert not psutil.pid_exists(first)

    with_worker(scenario)


def test_crash_fails_one_job_only():
    async def scenario(one):
        with pytest.raises(NotStoredError, match="ended early"):
            await one.run(os._exit, 1)
        assert await one.run(len, bytes(10**7)) == 10**7

    with_worker(scenario)


def test_it_holds_none_of_the_servers_files_and_imports_nothing_from_its_folder(
    tmp_path, monkeypatch
):
    async def scenario(one):
        child = psutil.Process(await one.run(os.getpid))
        assert child.net_connections("inet") == []
        assert lock.name not in [each.path for each in child.open_files()]
        assert os.getpgid(child.pid) != os.getpgrp()

    (tmp_path / "signal.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)), (tmp_path / "lock").open("w") as lock:
        with_worker(scenario)


SERVER = """
import asyncio, os, sys, time
import paddock_fleet_server.server
from paddock_fleet_server.maps.worker import MapWorker

async def main():
    worker = MapWorker()
    pid = await worker.run(os.getpid)
    busy = asyncio.create_task(worker.run(time.sleep, 600))
    await asyncio.sleep(0.1)
    print(pid, *{name.partition(".")[0] for name in sys.modules}, flush=True)
    await busy

asyncio.run(main())
"""


@pytest.mark.slow
def test_server_imports_no_controller_and_its_busy_worker_ends_when_it_is_killed():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        pid, *packages = server.stdout.readline().decode().split()
        children = psutil.Process(server.pid).children()
        server.kill()
    assert {"paddock_control", "paddock_missions"}.isdisjoint(packages)
    assert int(pid) in [child.pid for child in children]
    until(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
