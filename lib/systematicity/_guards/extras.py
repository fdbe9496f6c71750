"""The message for a part of the library whose optional packages are missing."""

from importlib.util import find_spec


def require_extra(part: str, extra: str, *modules: str) -> None:
    """Raise, with the command to run, unless each of ``modules`` can be imported."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise ModuleNotFoundError(
            f"systematicity.{part} needs {', '.join(missing)}. Install the extra "
            f'systematicity[{extra}]: in a checkout, run pip install ".[{extra}]"',
            name=missing[0],
        )
