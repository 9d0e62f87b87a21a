"""Recognition holds BLAS to one thread, and leaves the program's own setting as it was."""

import threading

import pytest
import threadpoolctl
from sounds import RATE, say

from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.parallel import one_blas_thread


def threads():
    libraries = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return {library["num_threads"] for library in libraries}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpoolctl.threadpool_limits(2):
        if threads() != {2}:
            pytest.skip("this BLAS library has only one thread")
        yield


def stream(model, samples):
    live = model.stream(RATE)
    return live.feed(samples[: RATE // 2]), live.partial, live.feed(samples), live.finish()


@pytest.mark.parametrize("use", [lambda model, samples: model.recognize(samples, RATE), stream])
def test_recognition_uses_one_thread_and_gives_the_others_back(demo_model, monkeypatch, use):
    seen, score = [], WordModels.score
    monkeypatch.setattr(WordModels, "score", lambda *given: seen.append(threads()) or score(*given))
    use(demo_model, say(3))
    assert set().union(*seen) == {1}
    assert threads() == {2}


def test_threads_that_overlap_leave_the_setting_as_it_was():
    has_entered, may_leave = threading.Event(), threading.Event()

    def work():
        with one_blas_thread():
            has_entered.set()
            may_leave.wait()

    other = threading.Thread(target=work)
    with one_blas_thread():
        other.start()
        has_entered.wait()
    may_leave.set()
    other.join()
    assert threads() == {2}
