"""Small LHAPDF sets, written by hand."""

import numpy as np

FLAVOURS = [-2, -1, 1, 2, 21]
X = [1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 1.0]
INFO = {
    "Format": "lhagrid1",
    "DataVersion": 1,
    "Flavors": FLAVOURS,
    "ErrorType": "symmhessian",
    "OrderQCD": 1,
    "AlphaS_Type": "ipol",
    "AlphaS_Qs": [1, 2, 4.5, 4.5, 10, 50, 200],
    "AlphaS_Vals": [0.5, 0.3, 0.22, 0.221, 0.18, 0.13, 0.1],
}


def random_set(folder, members=1, subgrids=((1, 1.5, 3, 4.5), (4.5, 10, 30, 50, 200)), **keys):
    """Values without any smoothness, some of them negative. A key that is None is left out."""
    folder.mkdir()
    info = INFO | {"NumMembers": members} | keys
    lines = [f"{key}: {value}\n" for key, value in info.items() if value is not None]
    (folder / f"{folder.name}.info").write_text("".join(lines))
    rng = np.random.default_rng(1)
    for member in range(members):
        text = "PdfType: central\nFormat: lhagrid1\n---\n"
        for q in subgrids:
            rows = [X, q, FLAVOURS, *rng.uniform(-0.3, 2, (len(X) * len(q), len(FLAVOURS)))]
            text += "".join(" ".join(map(str, row)) + "\n" for row in rows) + "---\n"
        (folder / f"{folder.name}_{member:04d}.dat").write_text(text)
    return folder
