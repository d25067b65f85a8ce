"""Figures, which a notebook shows as pictures."""

import base64
import html
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    """One figure in each of its formats. `csv` has the data that it shows."""

    name: str
    png: bytes = field(repr=False)
    svg: str = field(repr=False)
    pdf: bytes = field(repr=False)
    csv: str = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


class Figures(dict[str, Figure]):
    """Figures by name. `notices` says which were skipped, and why."""

    notices: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        pictures = []
        for figure in self.values():
            name = html.escape(figure.name)
            source = "data:image/png;base64," + base64.b64encode(figure.png).decode()
            pictures.append(f'<p><code>{name}</code></p><img alt="{name}" width="700" src="{source}">')
        return "".join(pictures)
