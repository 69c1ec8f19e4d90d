from . import geometry as geometry
from . import theory as theory
from .diagnostics import audit as audit
from .estimators import NearestSubspaceClassifier as NearestSubspaceClassifier
from .estimators import SubspaceClassifier as SubspaceClassifier
from .files import load as load
from .files import save as save
from .model import SubspaceModel as SubspaceModel
