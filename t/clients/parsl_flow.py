"""usage: parsl_flow.py PROVIDER. Runs a workflow, and then cancels a busy block."""

import os
import sys
import time

import parsl
from parsl import providers
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SingleNodeLauncher


@parsl.python_app
def square(n):
    return n * n


@parsl.python_app
def total(inputs=()):
    import os

    return sum(inputs), os.environ["PBS_JOBID"]


@parsl.bash_app
def endless(marker):
    return f"touch {marker}; sleep 600"


def state_of(job):
    return provider.status([job])[0].state.name


provider = getattr(providers, sys.argv[1])(
    queue="batch",
    walltime="00:10:00",
    init_blocks=1,
    max_blocks=1,
    launcher=SingleNodeLauncher(),
    worker_init=f"cd {os.getcwd()}",
)
executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
parsl.load(parsl.Config(executors=[executor], strategy="none", strategy_period=1))

result, job = total(inputs=[square(n) for n in range(10)]).result()
print(result, job, state_of(job))

endless("started")
while not os.path.exists("started"):
    time.sleep(0.1)
print("cancelled", provider.cancel([job]))
parsl.dfk().cleanup()
