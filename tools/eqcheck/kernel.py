"""The notebook that a check runs in, if any. Nothing else here needs IPython."""

import sys
from typing import Any


def shell() -> Any:
    """IPython's shell, or ``None`` in a script."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def request() -> dict[str, Any]:
    """What the front end sent with the running cell. It is empty outside a notebook."""
    kernel = getattr(shell(), "kernel", None)
    return kernel.get_parent()["content"] if kernel else {}


def started() -> float:
    """When the kernel started, by the clock that dates files."""
    import psutil  # type: ignore[import-untyped]  # every kernel has it

    return float(psutil.Process().create_time())


def display(html: str, text: str) -> None:
    """Show the HTML under the running cell, or print the text in a script."""
    if shell():
        shell().display_pub.publish({"text/html": html, "text/plain": text})
    else:
        print(text)
