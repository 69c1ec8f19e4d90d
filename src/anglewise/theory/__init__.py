"""Bounds, conditions and exact errors: pure functions of models.

Most take the true model and the one that the classifier assumes. In a pairwise array the row is
the true class and the column its rival, in the order of `classes`; the diagonal is zero.

References
----------
J. Sokolić, F. Renna, R. Calderbank and M. R. D. Rodrigues, "Mismatch in the Classification of
Linear Subspaces", IEEE Transactions on Signal Processing, 2016; arXiv 1508.01720.

J. Huang, Q. Qiu and R. Calderbank, "The Role of Principal Angles in Subspace Classification",
the poster of arXiv 1507.04230.
"""

from ._certificates import all_certified, floor_conditions, pair_conditions, rotation_test
from ._chernoff import bhattacharyya_bound, log_bounds, mismatch_bound
from ._divergence import divergence_bound
from ._exact import PairwiseError, exact_error, log_errors
from ._floor import TOLERANCE, error_floor, floors
from ._nearest import nearest_subspace_bound
from ._pairs import nearest_subspace_limit, require_comparable
from ._simulation import simulate_error
from ._snr import high_snr_bound, low_snr_bound, moderate_snr_bound

__all__ = [
    "bhattacharyya_bound",
    "divergence_bound",
    "error_floor",
    "exact_error",
    "floor_conditions",
    "high_snr_bound",
    "low_snr_bound",
    "mismatch_bound",
    "moderate_snr_bound",
    "nearest_subspace_bound",
    "rotation_test",
    "simulate_error",
]
