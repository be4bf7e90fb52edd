"""Grows a PBSCluster, computes on it, shrinks it, and closes it with a task running."""

import os
import subprocess
import time

from dask.distributed import Client, Event
from dask_jobqueue import PBSCluster


def wait_until(condition):
    while not condition():
        time.sleep(0.2)


def running_jobs():
    return subprocess.check_output(["qselect", "-s", "R"], text=True).split()


def endless():
    Event("started").set()
    time.sleep(600)


with PBSCluster(
    cores=1,
    memory="1GB",
    queue="batch",
    account="tests",
    walltime="00:10:00",
    interface="lo",
    log_directory="logs",
    scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
) as cluster, Client(cluster) as client:
    cluster.scale(jobs=3)
    client.wait_for_workers(3)
    print("workers", *sorted(client.run(lambda: os.environ["PBS_JOBID"]).values()))
    print("sum", client.submit(sum, client.map(lambda n: n * n, range(100))).result())

    cluster.scale(jobs=1)
    wait_until(lambda: len(running_jobs()) == 1 and len(client.nthreads()) == 1)
    print("after shrinking", client.submit(pow, 2, 10).result())

    task = client.submit(endless)
    Event("started").wait()
