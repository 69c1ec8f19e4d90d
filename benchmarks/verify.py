"""How often `verify` passes true and false claims at 5%, on halves of real sets."""

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data

from .rate_cells import halved

DRAWS = {"meats": 30, "collagen": 5, "purées": 5, "gas": 3}

for name in real_data.at_hand(*DRAWS):
    X, labels = real_data.load(name)
    records = []
    for seed in range(DRAWS[name]):
        draw = halved(seed, X, labels)
        classifier = aw.SubspaceClassifier().fit(*draw.batches[0])
        wrong = classifier.predict(draw.X) != draw.y
        for claim in classifier.classes_:
            passed = aw.verify(classifier, draw.X, claim).passed
            own = draw.y == claim
            rates = passed[own].mean(), wrong[own].mean(), passed[~own].mean(), wrong.mean()
            records.append([np.unique(labels)[claim], *rates])
    columns = ["class", "true claims pass", "its error", "false claims pass", "overall error"]
    print(name, (100 * pd.DataFrame(records, columns=columns).groupby("class").mean()).round(1))
