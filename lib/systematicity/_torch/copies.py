"""A copy of a network that shares nothing with it, and behaves as it does."""

import copy
from types import CellType, FunctionType, ModuleType
from typing import Any

from torch import Tensor, nn

from systematicity._runs.packer import tensor_hooks


def own_copy(network: nn.Module) -> nn.Module:
    """``copy.deepcopy``, with what it would refuse, drop, or leave pointing at the original."""
    copies: dict[int, Any] = {}
    # It would part two parameters that lie in one storage, though it keeps plain tensors together.
    for weight in network.parameters():
        if type(weight) is nn.Parameter:
            values = copy.deepcopy(weight.detach(), copies)
            copies[id(weight)] = nn.Parameter(values, weight.requires_grad)
    # It refuses a Python module, and a computed tensor, such as a view of a weight.
    for value in (value for part in network.modules() for value in vars(part).values()):
        if isinstance(value, ModuleType):
            copies[id(value)] = value
        elif isinstance(value, Tensor) and not value.is_leaf:
            base = copies.get(id(value._base))
            view = value.shape, value.stride(), value.storage_offset()
            copies[id(value)] = value.detach().clone() if base is None else base.as_strided(*view)
    twin = copy.deepcopy(network, copies)

    # It follows a class's __reduce__, which may name another class for the sake of pickles.
    for part, its_twin in zip(network.modules(), twin.modules(), strict=True):
        if not isinstance(its_twin, type(part)):
            its_twin.__class__ = type(part)

    # It drops a parameter's hooks and attributes.
    for old, new in zip(network.parameters(), twin.parameters(), strict=True):
        for name, value in (vars(old) | tensor_hooks(old)).items():
            setattr(new, name, copy.deepcopy(value, copies))

    # It shares functions, so a lambda that mentions self would go on using the original's weights.
    holders: list[Any] = [*copies.values(), *map(vars, twin.modules())]
    for holder in (one for one in holders if isinstance(one, dict | list)):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            if isinstance(holder[key], FunctionType):
                holder[key] = _rebound(holder[key], copies)
    return twin


def _rebound(function: FunctionType, copies: dict[int, Any]) -> FunctionType:
    """The function, with the copy in place of each copied thing that it has captured."""
    cells = tuple(
        CellType(copies[id(cell.cell_contents)])
        if cell != CellType() and id(cell.cell_contents) in copies
        else cell
        for cell in function.__closure__ or ()
    )
    defaults = tuple(copies.get(id(value), value) for value in function.__defaults__ or ())
    before = (*(function.__closure__ or ()), *(function.__defaults__ or ()))
    if all(old is new for old, new in zip(before, cells + defaults, strict=True)):
        return function
    twin = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin
