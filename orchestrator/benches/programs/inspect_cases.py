"""The baseline of overhead.rs: Inspect AI runs a command for each case, with no model."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import subprocess


@solver
def echo() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output.completion = (await subprocess(["/bin/echo", "ok"])).stdout
        return state

    return solve


@task
def cases(count: int) -> Task:
    samples = [Sample(input=f"case {number}", target="ok") for number in range(count)]
    return Task(dataset=samples, solver=echo(), scorer=includes())
