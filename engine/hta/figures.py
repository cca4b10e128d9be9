"""The plotly figures behind `visualize=True`. Plotly is imported only to draw one."""

import html
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..runtime.errors import TracelakeError, writing


def bars(
    frame: pd.DataFrame,
    title: str,
    x: str,
    y: str | Sequence[str],
    *,
    color: str | None = None,
    side_by_side: bool = False,
) -> Any:
    import plotly.express as px

    # Plotly reads `<...>` as markup, and would take ranks and streams for quantities.
    labels = {c: [html.escape(str(v), quote=False) for v in frame[c]] for c in (x, color) if c}
    figure = px.bar(
        frame.assign(**labels),
        x=x,
        y=y,
        color=color,
        title=title,
        barmode="group" if side_by_side else "stack",
    )
    return figure.update_xaxes(type="category")


def launch_outliers(rank: int, launches: pd.DataFrame, call_us: float, delay_us: float) -> None:
    import plotly.express as px

    call, gpu, delay = (launches[c] for c in ("cpu_duration", "gpu_duration", "launch_delay"))
    for title, column, chosen in (
        ("kernels shorter than their launch", "gpu_duration", (gpu < call) & (call <= call_us)),
        (f"launch calls over {call_us} µs", "cpu_duration", call > call_us),
        (f"launch delays over {delay_us} µs", "launch_delay", delay > delay_us),
    ):
        show(px.histogram(launches[chosen], x=column, title=f"Rank {rank}: {title}"))


def show(figure: Any, renderer: str | None = None) -> None:
    figure.show(renderer=renderer or None)


def save(figure: Any, path: str) -> None:
    with writing(path):
        if Path(path).suffix == ".html":
            figure.write_html(path)
            return
        try:
            figure.write_image(path)
        except (ValueError, RuntimeError) as error:
            raise TracelakeError(
                f"Cannot draw {path}: {' '.join(str(error).split())} "
                "A name that ends in .html needs nothing more."
            ) from error
