"""The phases of a network card, which has replicas and no chains."""

from mcmcpdf.fitting.network_replicas import all_networks, network_centre
from mcmcpdf.fitting.replicas import Replicas
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.collector import check_networks
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.job import Job
from mcmcpdf.store.writer import Contents, write_result


def run_networks(session: Session, folder: Folder, posterior: Posterior) -> None:
    """Train the network on the real data and on each replica, and write the result."""
    count = posterior.card.replicas.count
    centre = session.remember("fit", lambda _: network_centre(posterior), saved=False)
    with session.phase("replicas", unit="blocks") as map:
        replicas = all_networks(posterior, centre, count, map=map)
    with session.phase("collecting", saved=False):
        contents = network_contents(posterior, replicas, folder.job, (posterior.card.seed,))
        write_result(folder.result, contents, session.pool.together)
    session.progress.finish()


def network_contents(posterior: Posterior, replicas: Replicas, job: Job, seeds: tuple[int, ...]) -> Contents:
    """The result, with the card's χ² of the replicas' mean prediction as the record `mean_chi2`."""
    good = replicas.converged
    mean = posterior.predictions(replicas.theta[good] if good.any() else replicas.centre).mean(axis=0)[None]
    chi2 = float(posterior.likelihood.evaluate(mean, posterior.values - mean, False)[0][0])
    return Contents(
        card=posterior.card,
        job=job,
        names=tuple(posterior.names),
        seeds=seeds,
        target_ess=None,
        chains=None,
        replicas=replicas,
        checks=check_networks(posterior, replicas),
        records={"data": posterior.data, "state": posterior.state, "mean_chi2": chi2},
    )
