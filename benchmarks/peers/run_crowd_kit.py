"""crowd-kit's Dawid-Skene on each set of votes: the chances of each item's classes, and the processor time."""

import json
import sys
import time

import pandas as pd
from crowdkit.aggregation import DawidSkene


def vote(votes: dict) -> dict:
    answers, started = pd.DataFrame(votes["answers"]), time.process_time()
    chances = DawidSkene(n_iter=100).fit_predict_proba(answers)
    seconds = time.process_time() - started
    chances = chances.reindex(index=range(votes["items"]), columns=range(votes["classes"]), fill_value=0)
    return {"probability": chances.to_numpy().tolist(), "seconds": seconds}


if __name__ == "__main__":
    print(json.dumps([vote(each) for each in json.load(sys.stdin)]))
