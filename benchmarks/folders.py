"""Reading a folder of 2,000 spectra of 2,000 points, against a bare loop over a library."""

import io
import tempfile
from functools import partial
from pathlib import Path

import jcamp
import numpy as np
import spc_io
from spc_io.high_level import EvenAxis

import anglewise as aw

from .measure import compare, seconds

N_FILES, AXIS = 2000, np.linspace(4000, 2, 2000)


def write_jcamp(path: Path, values: np.ndarray) -> None:
    rows = np.column_stack([AXIS[::8], (1e6 * values).reshape(-1, 8)])
    header = (
        f"##TITLE={path.stem}\n##JCAMP-DX=4.24\n##YFACTOR=1e-6\n##FIRSTX={AXIS[0]}\n"
        f"##LASTX={AXIS[-1]}\n##NPOINTS={len(AXIS)}\n##XYDATA=(X++(Y..Y))"
    )
    np.savetxt(path, rows, "%d", header=header, footer="##END=", comments="")


def write_spc(path: Path, values: np.ndarray) -> None:
    file = spc_io.SPC(xarray=EvenAxis(AXIS[0], AXIS[-1], len(AXIS)))
    file.add_subfile(yarray=values)
    path.write_bytes(file.to_spc_raw().to_bytes())


def write_text(path: Path, values: np.ndarray) -> None:
    header = f"Sample,{path.stem}\nScans,16\ncm-1,Absorbance"
    np.savetxt(path, np.column_stack([AXIS, values]), "%.6f", ",", header=header, comments="")


def read_spc(path: Path) -> np.ndarray:
    return spc_io.SPC.from_bytes_io(io.BytesIO(path.read_bytes()))[0].yarray


FORMATS = [
    (".jdx", write_jcamp, "jcamp", lambda path: jcamp.readfile(path)["y"]),
    (".spc", write_spc, "spc-io", read_spc),
    (".csv", write_text, "numpy.loadtxt", lambda p: np.loadtxt(p, delimiter=",", skiprows=3)[:, 1]),
]


def bare_loop(folder: str, read_one) -> np.ndarray:
    return np.array([read_one(path) for path in sorted(Path(folder).glob("*/*"))])


for suffix, write, library, read_one in FORMATS:
    with tempfile.TemporaryDirectory() as folder:
        for k, values in enumerate(np.random.default_rng(0).random((N_FILES, len(AXIS)))):
            path = Path(folder, "ab"[k % 2], f"{k:04}{suffix}")
            path.parent.mkdir(exist_ok=True)
            write(path, values)
        tasks = partial(aw.read, folder), partial(bare_loop, folder, read_one)
        np.testing.assert_allclose(tasks[0]().X, tasks[1]())
        ours, peer = seconds(*tasks, repeats=5)
        compare(f"{N_FILES:,} files {suffix}", ours, f"a loop over {library}", peer)
