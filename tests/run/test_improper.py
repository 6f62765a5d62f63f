import json

import yaml

from tests.run.harness import run


def test_an_improper_posterior_fails_its_checks_and_names_the_parameters(shared, tmp_path):
    card = yaml.safe_load((shared / "cards" / "hera-14p.yaml").read_text())
    card["data"]["sets"] = [{"path": str(shared / "cards" / each["path"])} for each in card["data"]["sets"]]
    for name in ("Agp", "Bgp"):
        card["parameters"][name] = {"start": card["parameters"][name]["start"]}
    # The verdict does not depend on the sampler, so the quickest serves.
    card |= {"sampler": {"method": "metropolis", "chains": 8, "block_size": 8}, "replicas": {"count": 0}}
    (tmp_path / "card.yaml").write_text(yaml.safe_dump(card, sort_keys=False))
    job = run("run", tmp_path / "card.yaml", "-o", tmp_path / "out", "--json")
    summary = json.loads(job.stdout)
    assert job.returncode == 3
    assert summary["failed"][:2] == ["Agp", "Bgp"]
    assert any("improper in Agp and Bgp:" in message for message in summary["messages"])
