"""The 19 public sets of the suite, each with its training and test splits."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import rdata
from scipy.io import loadmat
from sklearn.model_selection import StratifiedShuffleSplit

from examples.public_data import data_file

UCR = ["Beef", "Ham", "OliveOil", "Wine", "Adiac", "ArrowHead", "MedicalImages", "SwedishLeaf"]
MATLAB = ["colon", "lymphoma", "lung_small", "GLIOMA", "warpAR10P"]
WORKBOOKS = ["MTBLS404", "ST000496", "MTBLS92"]
NAMES = [*UCR, *MATLAB, *WORKBOOKS, "Satellite", "Vowel", "Sonar"]

Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def splits(name: str) -> Iterator[Split]:
    """Training rows and labels, then test rows and labels.

    A set that has a publisher's split uses it. One with at most 300 training rows is also
    reshuffled twice, and a set without such a split is halved three times.
    """
    X, y, n_training = load(name)
    if n_training is not None:
        yield X[:n_training], y[:n_training], X[n_training:], y[n_training:]
    repeats = 3 if n_training is None else 2 if n_training <= 300 else 0
    if repeats:
        splitter = StratifiedShuffleSplit(repeats, train_size=n_training or 0.5, random_state=0)
        for train, test in splitter.split(X, y):
            yield X[train], y[train], X[test], y[test]


def workbook(name: str) -> pd.DataFrame:
    path = data_file(f"suite/{name}.xlsx")
    with warnings.catch_warnings(action="ignore"):  # openpyxl skips some of their formatting.
        return pd.read_excel(path, "Data", engine="openpyxl")


def load(name: str) -> tuple[np.ndarray, np.ndarray, int | None]:
    """Rows, labels, and how many of the first rows the publisher trains on."""
    if name in UCR:
        train, test = (
            np.loadtxt(data_file(f"suite/{name}_{part}.tsv")) for part in ("TRAIN", "TEST")
        )
        table = np.vstack([train, test])
        return table[:, 1:], table[:, 0].astype(int), len(train)
    if name in MATLAB:
        variables = loadmat(data_file(f"suite/{name}.mat"))
        return variables["X"].astype(float), variables["Y"].ravel().astype(int), None
    if name in WORKBOOKS:
        table = workbook(name)
        table = table.dropna(subset="Class")
        features = table.filter(regex=r"^M\d+$")
        return features.fillna(features.median()).to_numpy(), table["Class"].to_numpy(int), None
    with warnings.catch_warnings(action="ignore"):  # These old files do not name their encoding.
        table = rdata.read_rda(data_file(f"suite/{name}.rda"))[name]
    if name == "LetterRecognition":
        return table.iloc[:, 1:].to_numpy(float), table.iloc[:, 0].to_numpy(str), 16_000
    labels = table.iloc[:, -1].to_numpy(str)
    if name == "Vowel":
        n_training = int((table["V1"].astype(int) < 8).sum())  # The first eight speakers.
        return table.iloc[:, 1:-1].to_numpy(float), labels, n_training
    return table.iloc[:, :-1].to_numpy(float), labels, 4435 if name == "Satellite" else None
