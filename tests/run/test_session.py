"""The pool, signals and saved tasks, with real ranks and a toy job."""

import json
import signal

import pytest

from tests.run.harness import TOY, finish, messages, processes_of, run, start, wait_for

SQUARES = [task**2 for task in range(12)]
ANY_RANKS = [1, pytest.param(3, marks=pytest.mark.mpi)]


def executions(folder, task):
    return len(list(folder.glob(f"ran-{task}-*")))


def resume(folder, ranks):
    (folder / "go").touch()
    job = run("logged", folder, program=TOY, ranks=ranks)
    assert job.returncode == 0, job.stderr
    assert json.loads(job.stdout) == SQUARES


@pytest.mark.parametrize("ranks", ANY_RANKS)
def test_results_keep_their_order_and_the_model_travels_once(tmp_path, ranks):
    job = run("share", tmp_path, program=TOY, ranks=ranks)
    assert job.returncode == 0, job.stderr
    for results in json.loads(job.stdout):
        values, arrivals, processes = zip(*results, strict=True)
        assert list(values) == SQUARES
        assert set(arrivals) == {1}
        assert len(set(processes)) == max(ranks - 1, 1)


@pytest.mark.parametrize("ranks", ANY_RANKS)
@pytest.mark.parametrize(("scenario", "code", "text"), [("input", 2, "line 3"), ("fault", 1, "ZeroDivision")])
def test_a_failed_task_gives_its_exit_code_and_one_message(tmp_path, ranks, scenario, code, text):
    job = run(scenario, tmp_path, program=TOY, ranks=ranks)
    (message,) = messages(job)
    assert job.returncode == code
    assert text in message
    assert "Traceback" not in job.stderr


@pytest.mark.mpi
def test_a_failure_does_not_wait_for_a_long_task(tmp_path):
    job = run("fault-beside-long-task", tmp_path, program=TOY, ranks=3)
    assert job.returncode == 1
    assert len(messages(job)) == 1


@pytest.mark.parametrize(
    ("ranks", "receivers", "number"),
    [
        (1, [0], signal.SIGINT),
        pytest.param(3, [0], signal.SIGTERM, marks=pytest.mark.mpi),
        pytest.param(3, [2], signal.SIGUSR1, marks=pytest.mark.mpi),
        pytest.param(3, [0, 1, 2, 0, 1, 2], signal.SIGTERM, marks=pytest.mark.mpi),
        pytest.param(3, None, signal.SIGUSR1, marks=pytest.mark.mpi, id="launcher"),
    ],
)
def test_a_signal_saves_and_no_task_runs_twice(tmp_path, ranks, receivers, number):
    job = start("logged", tmp_path, program=TOY, ranks=ranks)
    wait_for(lambda: executions(tmp_path, 4))
    processes = processes_of(job)
    for receiver in [processes[rank] for rank in receivers] if receivers else [job]:
        receiver.send_signal(number)
    stopped = finish(job)
    assert stopped.returncode == 75, stopped.stderr
    assert [number.name in message for message in messages(stopped)] == [True]
    assert not executions(tmp_path, 11)
    resume(tmp_path, ranks=1)
    assert [executions(tmp_path, task) for task in range(12)] == [1] * 12


@pytest.mark.parametrize("ranks", ANY_RANKS)
def test_the_time_limit_holds_against_long_tasks(tmp_path, ranks):
    job = run("limited", tmp_path, program=TOY, ranks=ranks)
    assert job.returncode == 75
    assert ["time limit" in message for message in messages(job)] == [True]
    resume(tmp_path, ranks=1)


@pytest.mark.mpi
@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_ends_the_job_and_saved_tasks_survive(tmp_path, victim):
    job = start("logged", tmp_path, program=TOY, ranks=3)
    wait_for(lambda: list(tmp_path.glob("out/checkpoints/*/toy/*.npz")))
    processes_of(job)[victim].kill()
    assert finish(job).returncode != 0
    resume(tmp_path, ranks=2)
    assert executions(tmp_path, 0) == 1


def test_a_second_job_in_the_folder_is_refused(tmp_path):
    first = start("logged", tmp_path, program=TOY)
    wait_for(lambda: executions(tmp_path, 3))
    first.send_signal(signal.SIGSTOP)  # It then outlasts the second job, however slow the machine.
    second = run("logged", tmp_path, program=TOY)
    first.send_signal(signal.SIGCONT)
    (tmp_path / "go").touch()
    assert second.returncode == 2
    assert f"process {first.pid}" in second.stderr
    assert finish(first).returncode == 0
