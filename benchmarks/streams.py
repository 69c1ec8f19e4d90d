"""Streamed and Dask fits against one fit in memory, at the settings that it chose.

Half of each real set is trained on, in ten blocks: shuffled, and sorted by class.
"""

import dask.array as da
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split

import anglewise as aw
from tests import real_data

records = []
for name in real_data.at_hand(*real_data.TRAINING_ROWS):
    for seed in (0, 1):
        X, y = real_data.load(name)
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
        default = aw.SubspaceClassifier(calibrate=False).fit(X, y)
        given = aw.SubspaceClassifier(
            default.rank_,
            center=default.center_,
            whiten=default.whiten_,
            shrinkage=default.shrinkage_ or 1.0,
            standardize=default.standardize_,
        )
        in_memory = clone(given).fit(X, y).score(X_test, y_test)
        record = {"set": name, "in memory": in_memory}
        for order, rows in [("shuffled", np.arange(len(y))), ("sorted", np.argsort(y))]:
            streamed = clone(given)
            for block in np.array_split(rows, 10):
                streamed.partial_fit(X[block], y[block])
            spread = clone(given).fit(da.from_array(X[rows], (-(-len(y) // 10), -1)), y[rows])
            record[f"stream, {order}"] = streamed.score(X_test, y_test) - in_memory
            record[f"Dask, {order}"] = spread.score(X_test, y_test) - in_memory
        records.append(record)

table = 100 * pd.DataFrame(records).set_index("set")
print(table.round(2).to_string())
print(f"Largest gap: {table.iloc[:, 1:].abs().max().max():.2f} points")
