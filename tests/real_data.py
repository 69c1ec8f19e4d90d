"""The public data sets, for tests and benchmarks alike."""

import numpy as np
import pandas as pd
from pymatreader import read_mat
from sklearn.datasets import load_digits

from examples.public_data import data_file, unless_missing

# Training rows a class in each of the ten accuracy sets.
TRAINING_ROWS = {
    "digits": 30,
    "ORL": 5,
    "Yale": 5,
    "Yale B": 20,
    "UMIST": 6,
    "COIL-20": 10,
    "USPS": 60,
    "meats": 10,
    "purées": 50,
    "gas": 20,
}

_REPACKED = {
    "gas": "shift/gas_drift.npz",
    "banking77": "embeddings/banking77.npz",
    "clinc150": "embeddings/clinc150.npz",
}
_MATLAB = {
    "ORL": ("faces/ORL.mat", "X", "Y"),
    "Yale": ("faces/Yale.mat", "X", "Y"),
    "Yale B": ("faces/YaleB_32x32.mat", "fea", "gnd"),
    "COIL-20": ("objects/COIL20.mat", "X", "Y"),
    "UMIST": ("faces/umist.mat", "X", "Y"),
    "USPS": ("shift/USPS_vs_MNIST.mat", "Xs", "Ys"),
    "MNIST": ("shift/USPS_vs_MNIST.mat", "Xt", "Yt"),
}


def accuracy_sets():
    """The name, the training rows a class, X and y of each of the ten sets that is at hand."""
    return ((name, TRAINING_ROWS[name], *load(name)) for name in at_hand(*TRAINING_ROWS))


def at_hand(*names):
    """Without the sets that cannot be downloaded and are not here."""
    found = []
    for name in names:
        with unless_missing():
            if name in _REPACKED:
                data_file(_REPACKED[name])
            found.append(name)
    return found


def load(name):
    """Rows in float64, and labels."""
    if name == "digits":
        X, y = load_digits(return_X_y=True)
    elif name == "meats":
        table = pd.read_csv(data_file("spectra/Fresh_meats.csv"))
        X, y = table.iloc[:, 4:], table["meat"].to_numpy(str)
    elif name == "purées":
        table = pd.read_csv(data_file("spectra/MIR_Fruit_purees.csv"))
        X, y = table.iloc[:, :-1], table["target"].to_numpy(str)
    elif name == "collagen":
        table = pd.read_csv(data_file("spectra/collagen.csv"), skiprows=[1, 2])
        X, y = table.iloc[:, 1:], table["type"].to_numpy(str)
    elif name == "gas":
        gas = np.load(data_file("shift/gas_drift.npz"))
        chosen = np.isin(gas["batch"], [1, 3])
        X, y = gas["X"][chosen], gas["gas"][chosen]
    else:
        path, rows, labels = _MATLAB[name]
        variables = read_mat(data_file(path))
        X, y = variables[rows], variables[labels]
        y = (y.argmax(axis=1) if y.ndim == 2 else y).astype(int)
        X = X if len(X) == len(y) else X.T
    return np.asarray(X, dtype=float), y


def olive_oils():
    """The training and the test table of seven fatty acids, each as (X, y)."""
    paths = (data_file(f"tables/olive_{part}.csv") for part in ("training", "test"))
    tables = (pd.read_csv(path, sep=";", keep_default_na=False) for path in paths)
    return [(table.iloc[:, 1:].to_numpy(), table["Category"].to_numpy(str)) for table in tables]


def queries(name):
    """Embedded queries: rows, labels, and which rows are for training. Out of scope is -1."""
    file = np.load(data_file(f"embeddings/{name}.npz"))
    return file["X"].astype(np.float32), file["y"], file["train"]


def motions():
    """The tracks and the labels of each of the 35 Hopkins sequences with three motions."""
    file = np.load(data_file("motion/hopkins_three_motions.npz"))
    return [(file[name], file[name[:-1] + "y"]) for name in file.files if name.endswith("_X")]


def split(y, rows_per_class, seed):
    """Row numbers for training, so many a class, and for testing, the rest."""
    rng = np.random.default_rng(seed)
    train = np.concatenate(
        [rng.permutation(np.flatnonzero(y == label))[:rows_per_class] for label in np.unique(y)]
    )
    return train, np.setdiff1d(np.arange(len(y)), train)


def shifts():
    """Those of ten real shifts that are at hand: by name, training (X, y) and field (X, y)."""

    def part(X, y, chosen):
        return X[chosen], y[chosen]

    def faces(path):
        file = np.load(data_file(path))
        X = file["images"].reshape(len(file["images"]), -1).astype(float)
        return file, X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1), file["subject"]

    found = {}
    with unless_missing():
        file, X, y = faces("faces/yaleb_48x42.npz")
        source = part(X, y, file["subset"] <= 2)
        for subset in (3, 4, 5):
            found[f"Yale B light {subset}"] = source, part(X, y, file["subset"] == subset)
    with unless_missing():
        file, X, y = faces("faces/pie_5poses_32x32.npz")
        source = part(X, y, file["pose"] == 3)
        for pose in (0, 2):
            found[f"PIE pose {pose}"] = source, part(X, y, file["pose"] == pose)
    usps, mnist = load("USPS"), load("MNIST")
    found["USPS to MNIST"], found["MNIST to USPS"] = (usps, mnist), (mnist, usps)
    with unless_missing():
        file = np.load(data_file("shift/gas_drift.npz"))
        X, y = file["X"].astype(float), file["gas"]
        source = part(X, y, file["batch"] == 1)
        for batch in (2, 6, 9):
            found[f"gas batch {batch}"] = source, part(X, y, file["batch"] == batch)
    return found


def corn():
    """The same 80 samples on three instruments, and whether each has over the median protein."""
    folder = data_file("shift/corn")
    spectra = {
        name: pd.read_csv(folder / f"{name}_spectra.csv").to_numpy()
        for name in ("m5", "mp5", "mp6")
    }
    protein = pd.read_csv(folder / "property_values.csv")["Protein"].to_numpy()
    return spectra, (protein > np.median(protein)).astype(int)
