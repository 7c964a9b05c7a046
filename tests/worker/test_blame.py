import ctypes

from torch_atlas.worker.isolation import LostStepError, run_isolated


def test_a_task_that_crashes_only_after_anothers_damage_is_not_blamed():
    damage = []

    def work(task, guard):
        try:
            with guard.step(task):
                if damage:
                    ctypes.string_at(0)
                damage.append(task)
        except LostStepError as lost:
            return lost.outcome
        return "done"

    assert run_isolated(work, ["first", "second"], "", cores=1) == ["done", "done"]
