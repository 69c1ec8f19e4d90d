"""Shifts beyond the ten of `tests/real_data.py`. Each gives training (X, y) and field (X, y).

`adapt` was designed on the ten and on those in `DEVELOPMENT`. Those in `SET_ASIDE` were chosen
beforehand, and run only when the design was fixed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage

from examples.public_data import data_file
from tests import real_data

from . import suite_data

Part = tuple[np.ndarray, np.ndarray]
Shift = tuple[Part, Part]


def parted(X: np.ndarray, y: np.ndarray, source: np.ndarray, field: np.ndarray) -> Shift:
    y = np.unique(y, return_inverse=True)[1]
    field = field & np.isin(y, y[source])
    return (X[source].astype(float), y[source]), (X[field].astype(float), y[field])


def changed(name: str, change: Callable, shares: float = 1.0) -> Shift:
    """Half of a set, and the other half changed. Each class there is `shares` times the last."""
    X, y = real_data.load(name) if name not in suite_data.NAMES else suite_data.load(name)[:2]
    rng, y = np.random.default_rng(0), np.unique(y, return_inverse=True)[1]
    order = rng.permutation(len(y))[:2400]
    source, field = np.array_split(order, 2)
    field = field[rng.random(len(field)) < shares ** y[field]]
    return (X[source], y[source]), (change(X[field], rng), y[field])


def turned(X: np.ndarray, rng: np.random.Generator, degrees: float) -> np.ndarray:
    side = round(X.shape[1] ** 0.5)
    images = ndimage.rotate(X.reshape(-1, side, side), degrees, (1, 2), reshape=False, order=1)
    return images.reshape(len(X), -1)


def with_gains(X: np.ndarray, rng: np.random.Generator, spread: float) -> np.ndarray:
    return X * rng.lognormal(0, spread, X.shape[1])


def with_noise(X: np.ndarray, rng: np.random.Generator, size: float, rank: int = 0) -> np.ndarray:
    """In every direction, or along a few."""
    noise = rng.normal(size=(len(X), rank or X.shape[1]))
    noise = noise @ rng.normal(size=(rank, X.shape[1])) / np.sqrt(rank) if rank else noise
    return X + size * X.std(axis=0).mean() * noise


def on_another_instrument(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With wider bands, a moved axis and a smooth gain."""
    gains = 1 + 0.1 * np.sin(np.linspace(0, 5, X.shape[1]))
    return gains * ndimage.shift(ndimage.gaussian_filter1d(X, 1.5), (0, 0.7), mode="nearest")


def as_counts(shift: Shift, total: int) -> Shift:
    """Each row as so many draws from its columns, as the words of a short text are."""
    rng = np.random.default_rng(0)

    def counted(X: np.ndarray) -> np.ndarray:
        X = X - X.min() + 1e-9
        return rng.poisson(total * X / X.sum(axis=1, keepdims=True)).astype(float)

    (X, y), (field, labels) = shift
    return (counted(X), y), (counted(field), labels)


def poses(source: int, field: int) -> Shift:
    """Of the first 30 people."""
    file = np.load(data_file("faces/pie_5poses_32x32.npz"))
    X = file["images"].reshape(len(file["images"]), -1).astype(float)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    some = np.isin(file["subject"], np.unique(file["subject"])[:30])
    return parted(X, file["subject"], *(some & (file["pose"] == k) for k in (source, field)))


def views(name: str, source: list[int], field: list[int]) -> Shift:
    """The images of each class are in the order of their angle. These are quarters of them."""
    X, y = real_data.load(name)
    quarters = np.empty(len(y), dtype=int)
    for label in np.unique(y):
        quarters[y == label] = 4 * np.arange((y == label).sum()) // (y == label).sum()
    return parted(X, y, np.isin(quarters, source), np.isin(quarters, field))


def gas(source: int, field: int) -> Shift:
    file = np.load(data_file("shift/gas_drift.npz"))
    return parted(file["X"], file["gas"], file["batch"] == source, file["batch"] == field)


def corn(source: str, field: str) -> Shift:
    spectra, y = real_data.corn()
    first, second = np.split(np.random.default_rng(0).permutation(len(y)), [35])
    return (spectra[source][first], y[first]), (spectra[field][second], y[second])


def speakers() -> Shift:
    X, y, n_training = suite_data.load("Vowel")
    return parted(X, y, np.arange(len(y)) < n_training, np.arange(len(y)) >= n_training)


def queries(name: str, turn: float) -> Shift:
    """Of 25 intents, after an encoder that has changed: a random linear map, and an offset."""
    X, y, train = real_data.queries(name)
    rng, some = np.random.default_rng(0), (y >= 0) & (y < 25)
    source, (field, labels) = parted(X, y, some & train, some & ~train)
    mixing = np.eye(X.shape[1]) + turn * rng.normal(size=(X.shape[1],) * 2) / X.shape[1] ** 0.5
    return source, (field @ mixing + 0.03 * rng.normal(size=X.shape[1]), labels)


def digits_of(source: str, field: str) -> Shift:
    return real_data.load(source), real_data.load(field)


DEVELOPMENT: dict[str, Callable[[], Shift]] = {
    "objects, next quarter": partial(views, "COIL-20", [0], [1]),
    "digits, turned, other shares": partial(changed, "digits", partial(turned, degrees=30), 0.8),
    "MNIST to USPS, counts": lambda: as_counts(digits_of("MNIST", "USPS"), 40),
    "banking77, other encoder": partial(queries, "banking77", 2.5),
    "Satellite, gains": partial(changed, "Satellite", partial(with_gains, spread=0.15)),
    "purées, other instrument": partial(changed, "purées", on_another_instrument),
    "gas, batch 3 to 8": partial(gas, 3, 8),
    "leaves, noise": partial(changed, "SwedishLeaf", partial(with_noise, size=0.5)),
}
SET_ASIDE: dict[str, Callable[[], Shift]] = {
    "PIE, pose 3 to 1": partial(poses, 3, 1),
    "PIE, pose 0 to 4": partial(poses, 0, 4),
    "UMIST, front to side": partial(views, "UMIST", [2, 3], [0, 1]),
    "objects, other quarters": partial(views, "COIL-20", [0, 2], [1, 3]),
    "gas, batch 2 to 3": partial(gas, 2, 3),
    "gas, batch 4 to 6": partial(gas, 4, 6),
    "gas, batch 6 to 9": partial(gas, 6, 9),
    "corn, m5 to mp6": partial(corn, "m5", "mp6"),
    "corn, mp5 to m5": partial(corn, "mp5", "m5"),
    "vowels, other speakers": speakers,
    "MNIST, turned": partial(changed, "MNIST", partial(turned, degrees=45)),
    "USPS, gains, other shares": partial(changed, "USPS", partial(with_gains, spread=1.0), 0.75),
    "USPS to MNIST, counts": lambda: as_counts(digits_of("USPS", "MNIST"), 60),
    "digits, noise": partial(changed, "digits", partial(with_noise, size=1.5)),
    "Yale B, noise of rank 5": partial(changed, "Yale B", partial(with_noise, size=1, rank=5)),
    "collagen, other instrument": partial(changed, "collagen", on_another_instrument, 0.7),
    "clinc150, other encoder": partial(queries, "clinc150", 3.5),
    "histograms, gains": partial(changed, "MedicalImages", partial(with_gains, spread=0.3)),
}
