"""Pairs of bars, as SVG."""

WIDTH, LEFT, LONGEST, ROW = 640, 80, 480, 22


def bars(panels):
    """`panels` maps a title to the figure of each contender, ours first; None where one did not run."""
    parts, y = [], 6
    for title, figures in panels.items():
        figures = {who: figure for who, figure in figures.items() if figure is not None}
        y += ROW
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{title}</text>')
        for place, (who, figure) in enumerate(figures.items()):
            y += ROW
            length = max(1, round(LONGEST * figure / (max(figures.values()) or 1)))
            colour = "#9aa3ad" if place else "#1f6feb"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{who}</text>',
                f'<rect x="{LEFT}" y="{y - 13}" width="{length}" height="16" fill="{colour}"/>',
                f'<text x="{LEFT + length + 6}" y="{y}">{round(figure, 2):,}</text>',
            ]
        y += ROW // 2
    font = 'font-family="sans-serif" font-size="13"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 6}" {font}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
