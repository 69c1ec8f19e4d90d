"""Classes added one at a time, on the embeddings of a pretrained image model.

Usage: python examples/embeddings/add_classes.py [DATA] [--model NAME_OR_FOLDER]

DATA holds square grey images: a folder with a subfolder a class, or a file that `anglewise.read`
takes; by default COIL-20. It needs `pip install torch transformers`, and downloads
the model's 90 MB once.
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestCentroid
from transformers import AutoModel

import anglewise as aw

sys.path.insert(0, str(Path(__file__).parents[1]))
from public_data import data_file

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", nargs="?", type=Path)
parser.add_argument("--model", default="facebook/dinov2-small")
arguments = parser.parse_args()
arguments.data = arguments.data or data_file("objects/COIL20.mat")

device = "cuda" if torch.cuda.is_available() else "cpu"
network = AutoModel.from_pretrained(arguments.model).to(device).eval()


@torch.no_grad()
def embed(pixels):
    side = math.isqrt(pixels.shape[1])
    images = torch.tensor(pixels, dtype=torch.float32, device=device).reshape(-1, 1, side, side)
    images = torch.nn.functional.interpolate(images, size=98, mode="bilinear")
    return network(pixel_values=images.expand(-1, 3, -1, -1)).pooler_output


data = aw.read(arguments.data, resize=(98, 98) if arguments.data.is_dir() else None)
pixels = (data.X - data.X.mean()) / data.X.std()
X = torch.cat([embed(pixels[start : start + 64]) for start in range(0, len(pixels), 64)])
y = data.y
train, test = train_test_split(np.arange(len(y)), train_size=0.2, stratify=y, random_state=0)

classifier = aw.SubspaceClassifier()
print("Classes  Accuracy on them")
for label in np.unique(y):
    rows = train[y[train] == label]
    classifier.partial_fit(X[rows], y[rows])  # Only the new class's rows, and on their device.
    seen = test[np.isin(y[test], classifier.classes_)]
    print(f"{len(classifier.classes_):7}  {classifier.score(X[seen], y[seen]):.1%}")

host = X.cpu().numpy()
for name, peer in [("One fit", aw.SubspaceClassifier()), ("Nearest mean", NearestCentroid())]:
    print(f"{name}: {peer.fit(host[train], y[train]).score(host[test], y[test]):.1%}")

classifier.drop_classes(y[0])
kept = test[y[test] != y[0]]
print(f"After dropping class {y[0]}: {classifier.score(X[kept], y[kept]):.1%}")
