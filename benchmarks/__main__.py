"""Print the speed table. Usage: python -m benchmarks [JOB...]"""

import sys

from benchmarks import anonymizers, encoders, metrics

JOBS = (encoders.ecapa, encoders.ge2e, encoders.handcrafted, anonymizers.mcadams)
JOBS += (metrics.metrics, metrics.bootstrap)

if __name__ == "__main__":
    print("| Job | Ours | Peer | Ratio | Agreement |\n|---|---|---|---|---|")
    for job in JOBS:
        if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for line in job():
                print(line, flush=True)
