import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from mcroc.compiled import thread_count, thread_map


def test_only_large_work_on_the_main_thread_starts_threads(monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "2")

    def threads(work):
        return set(thread_map(lambda _: threading.current_thread(), range(8), work=work))

    assert threads(10) == {threading.current_thread()}
    assert threading.current_thread() not in threads(1e9)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_count).result() == 1


@pytest.mark.slow
def test_joblibs_workers_share_the_cores(monkeypatch):
    for variable in ("MCROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    counts = joblib.Parallel(2)(joblib.delayed(thread_count)() for _ in range(2))
    assert counts == [max(joblib.cpu_count() // 2, 1)] * 2
