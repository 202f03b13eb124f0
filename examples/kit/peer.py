"""Times PyTorch on the work of src/main.rs, in the same way, both eager and compiled."""

import statistics
import time
from collections.abc import Callable

import torch

SHAPE = (32768, 4096)
CALLS = 50
ROUNDS = 9


def is_bright(x: torch.Tensor, mean: torch.Tensor, deviation: torch.Tensor) -> torch.Tensor:
    return ((x - mean) / deviation * 0.5 + 1) > 1.2


def relax(x: torch.Tensor) -> torch.Tensor:
    wide = torch.nn.functional.pad(x, (1, 1, 1, 1))
    across, down = wide[1:-1, :-2] + wide[1:-1, 2:], wide[:-2, 1:-1] + wide[2:, 1:-1]
    return 0.5 * x + 0.125 * (across + down)


def softmax(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, 1)


def prefix_sum(x: torch.Tensor) -> torch.Tensor:
    return torch.cumsum(x.view(-1), 0, dtype=torch.int32)


def transpose(x: torch.Tensor) -> torch.Tensor:
    return x.T.contiguous()


def microseconds(op: Callable[..., torch.Tensor], inputs: list[torch.Tensor]) -> int:
    def one_round() -> float:
        start = time.perf_counter()
        for _ in range(CALLS):
            op(*inputs)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / CALLS

    return round(1e6 * statistics.median(one_round() for _ in range(ROUNDS)))


def main() -> None:
    x = 8 * torch.rand(SHAPE, device="cuda") - 4
    counts = torch.randint(10, SHAPE, dtype=torch.int32, device="cuda")
    mean = torch.rand(SHAPE[1], device="cuda")
    work: list[tuple[Callable[..., torch.Tensor], list[torch.Tensor]]] = [
        (is_bright, [x, mean, mean + 1]),
        (relax, [x]),
        (softmax, [x]),
        (prefix_sum, [counts]),
        (transpose, [torch.rand(8192, 8192, device="cuda")]),
    ]
    for op, inputs in work:
        eager, compiled = (microseconds(form, inputs) for form in (op, torch.compile(op)))
        print(f"{op.__name__}: {eager} µs eager, {compiled} µs compiled")


if __name__ == "__main__":
    main()
