"""The speed-ups, as a bar chart in SVG."""

from xml.sax.saxutils import escape

_LEFT, _WIDTH, _STEP = 230, 400, 30


def draw(rows):
    rows = [row for row in rows if row.unit in ("x OPA", "x conftest")]
    scale = _WIDTH / max(row.value for row in rows)
    parts = []
    for index, row in enumerate(rows):
        y, end = 16 + index * _STEP, _LEFT + row.value * scale
        parts += [
            f'<text x="{_LEFT - 10}" y="{y + 14}" text-anchor="end">{escape(row.work)}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{end - _LEFT:.0f}" height="20" fill="#3b7dd8"/>',
            f'<text x="{end + 8:.0f}" y="{y + 14}">{row.value:.1f}{row.unit}</text>',
        ]
    height = 46 + len(rows) * _STEP
    parts.append(f'<text x="{_LEFT}" y="{height - 12}" fill="#555">Speed on the same cores</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="750" height="{height}" style="font: 13px sans-serif">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
