"""A step of the paper's networks for Compositional MNIST, against a plain torch loop.

Both sides start from the same weights, in single precision on one thread, and take turns. These
are the first steps, which are the library's slowest, since half of the features are still on.
"""

from dataclasses import replace

import numpy as np
import torch
from speed import best_time
from threadpoolctl import threadpool_limits

from systematicity import cmnist
from systematicity.cmnist.descent import Descent

STEPS = 10
PRESET = replace(cmnist.PRESETS["paper"], train_triples=16 * STEPS, test_triples=1)


def against_loop(architecture: str) -> str:
    data, order = cmnist.compose(PRESET).train, torch.arange(PRESET.train_triples)
    images, targets = torch.tensor(data.images), torch.tensor(data.targets(PRESET.label_scale))
    network = cmnist.Network(architecture, PRESET)
    optimizer = torch.optim.SGD(network.parameters(), PRESET.learning_rate)
    descent = Descent(cmnist.Network(architecture, PRESET), data, torch.device("cpu"))

    def plain_loop(order: torch.Tensor = order) -> None:
        for batch in order.split(PRESET.batch_size):
            optimizer.zero_grad()
            (network(images[batch]) - targets[batch]).square().sum(1).mean().backward()
            optimizer.step()

    # Compared after two steps, since round-off soon turns some ReLU the other way.
    plain_loop(order[:32])
    descent.train_epoch(order[:32])
    torch.testing.assert_close(descent.network.state_dict(), network.state_dict())
    loop = ours = np.inf
    for _ in range(3):
        loop = min(loop, best_time(plain_loop, repeats=1)[0])
        ours = min(ours, best_time(lambda: descent.train_epoch(order), repeats=1)[0])
    return f"{loop / ours:4.1f}× a torch loop: {1000 * ours / STEPS:.0f} ms a step"


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in "dense", "split":
            print(f"The paper's {name} network     goal 2.5×  {against_loop(name)}", flush=True)
