"""A seed gives the same result in every release. These numbers are those of version 0.1.0."""

import pytest

from systematicity.linear import (
    CompositionalDataset,
    Gaussian,
    Network,
    iterate,
    predict,
    train,
)

CARS = CompositionalDataset(3, 2, 1, 1, 2)
SEEN, UNSEEN = CARS.split(6, seed=1)
RACE, SPLIT = Network(2, 24, "input_partitioned"), Network(2, 24, "output_partitioned")
HOW = {"init": Gaussian(1e-3, [3, 1]), "learning_rate": 0.1, "epochs": 60}
DEEP = HOW | {"init": Gaussian(0.1, [3, 1])}

CASES = [
    (lambda: train(Network(), CARS, **HOW).loss[1, -1], 1.302570054772639),
    (lambda: train(RACE, SEEN, **HOW, test=UNSEEN).test_loss[1, -1], 2.4718586820190986),
    (lambda: train(Network(3, 5), SEEN.whitened(), **DEEP).final_map[0, 1, 2], -0.1951781294672798),
    (lambda: predict(Network(), CARS, **HOW).mode_strengths[0][1, -1, 1], 0.2679716242263658),
    (
        lambda: predict(RACE, CARS, **HOW, extrapolate=True).block_norms[0, -1, 0, 1],
        0.07160141293695145,
    ),
    (lambda: iterate(SPLIT, CARS, **HOW, generations=3).languages[1, 2, 0, 0], 0.7922034396871318),
    (
        lambda: iterate(SPLIT, CARS, **HOW, generations=2, bottleneck=6).languages[1, 1, 0, 0],
        0.5913302527656905,
    ),
]


@pytest.mark.parametrize(("compute", "expected"), CASES)
def test_seeded_result_is_unchanged(compute, expected):
    assert compute() == pytest.approx(expected, rel=1e-10)  # machines differ in round-off
