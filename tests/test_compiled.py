import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from mcroc.compiled import cached_property, thread_count, thread_map, thread_stream
from mcroc.errors import argument, plain_wording


def test_only_large_work_on_the_main_thread_starts_threads(monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "2")

    def threads(work):
        return set(thread_map(lambda _: threading.current_thread(), range(8), work=work))

    assert threads(10) == {threading.current_thread()}
    assert threading.current_thread() not in threads(1e9)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_count).result() == 1


@pytest.mark.parametrize(("each", "n_begun"), [(1e6, 4), (8e6, 2), (1e8, 1)])
def test_a_stream_begins_only_as_many_large_items_as_bounds_the_memory(each, n_begun, monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "4")
    begun = []
    stream = thread_stream(lambda item: begun.append(item) or item, range(9), each=each)
    assert (next(stream), len(begun)) == (0, n_begun)
    assert list(stream) == list(range(1, 9))


def test_threads_word_errors_as_their_caller_does(monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "2")
    with plain_wording():
        assert set(thread_map(lambda _: argument("keyword=", "--flag"), range(4), work=1e9)) == {"--flag"}


def test_two_threads_can_be_in_one_cached_property(monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "2")
    both = threading.Barrier(2, timeout=30)

    class Part:
        @cached_property
        def place(self):
            return both.wait()

    parts = [Part(), Part()]
    assert sorted(thread_map(lambda one: one.place, parts, work=1e9)) == [0, 1] == sorted(one.place for one in parts)


@pytest.mark.slow
def test_joblibs_workers_share_the_cores(monkeypatch):
    for variable in ("MCROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    counts = joblib.Parallel(2)(joblib.delayed(thread_count)() for _ in range(2))
    assert counts == [max(joblib.cpu_count() // 2, 1)] * 2


@pytest.mark.slow
def test_a_cache_from_before_an_upgrade_is_left_alone(tmp_path):
    source = """
from collections import namedtuple
from mcroc.compiled import kernel
NAME = namedtuple("NAME", "value")
@kernel
def doubled(box):
    return 2 * box.value
print(doubled(NAME(21)))
"""
    for name in ("Before", "After"):
        (tmp_path / "kernels.py").write_text(source.replace("NAME", name))
        done = subprocess.run([sys.executable, "-c", "import kernels"], cwd=tmp_path, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("42\n", "")
    assert list(tmp_path.rglob("*.nbi"))
