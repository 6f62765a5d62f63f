import resource

import numpy as np

from tests.run.harness import messages, run, tiny_card


def test_too_many_points_for_the_memory_are_refused_before_the_fit(tmp_path):
    card, x = tiny_card(tmp_path), np.geomspace(1e-3, 0.5, 50_000)
    (tmp_path / "tiny.csv").write_text("x,Q2,value,stat\n" + "".join(f"{each},10,0.5,0.01\n" for each in x))
    limit = (3_000_000 * 1024,) * 2
    job = run(
        "run", card, "-o", tmp_path / "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)
    )
    assert job.returncode == 2 and "50,000 data points needs 5.4 GB" in messages(job)[0], job.stderr
    assert not (tmp_path / "run").exists()
