"""Counts the primes below a limit. It is plain Dask, and knows nothing of creel.

usage: creel-submit ... dask-pool.sh python3 dask-primes.py LIMIT
"""

import sys
from math import isqrt

from distributed import Client

CHUNK = 50_000


def count_primes(numbers: range) -> int:
    return sum(n > 1 and all(n % d for d in range(2, isqrt(n) + 1)) for n in numbers)


def main(limit: int) -> None:
    chunks = [range(low, min(low + CHUNK, limit)) for low in range(0, limit, CHUNK)]
    with Client() as client:
        print(sum(client.gather(client.map(count_primes, chunks))))


if __name__ == "__main__":
    main(int(sys.argv[1]))
