"""Reading a clean 200 MB CSV, against a plain pandas.read_csv."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import anglewise as aw

from .measure import compare, peak_megabytes, seconds

with tempfile.TemporaryDirectory() as folder:
    for width in (20, 1000):
        rng, n_rows = np.random.default_rng(0), 2_100_000 // width
        frame = pd.DataFrame(rng.normal(size=(n_rows, width)).round(6)).add_prefix("x")
        header, rows = (
            frame.assign(label=rng.choice(["a", "b"], n_rows)).to_csv(index=False).split("\n", 1)
        )
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        small.write_text(f"{header}\n{rows}")
        large.write_text(f"{header}\n{rows * 10}")
        tasks = partial(aw.read, large), partial(pd.read_csv, large), partial(aw.read, small)
        ours, peer, tenth = seconds(*tasks, repeats=11)
        what = f"{large.stat().st_size / 1e6:.0f} MB, {width} columns"
        compare(what, ours, "pandas.read_csv", peer)
        ratio = peak_megabytes(tasks[0]) / (10 * frame.size * 8 / 1e6)
        print(f"  memory {ratio:.1f}× the array; {ours / tenth:.1f}× a tenth's time")
