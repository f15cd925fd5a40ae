"""The results of one run, as a Markdown table and a chart."""

FORMS = {
    "first": "",
    "view": ", in a plain view",
    "tool": ", search as a tool",
    "replicas": ", two replicas",
    "workers": ", two workers",
    "untuned": ", untuned",
}
KINDS = {"visitor": "visitor", "staff": "staff", "hr": "HR chain"}
COLUMNS = [
    "",
    "Question",
    "First word",
    "CPU, server + PostgreSQL",
    "Load held",
    "Processes",
    "Memory",
    "Tokens sent",
    "Passage text",
    "CPU, stand-in + askers",
]


def table(results):
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    for kind, entrants in results.items():
        for (name, form), each in entrants.items():
            ours, load = entrants.get(("parloir", "first"), each), each.get("load", {})
            busiest = each | load
            rows.append(
                [
                    name + FORMS[form],
                    KINDS[kind],
                    f"{each['first_word_ms']} ms ({each['over_floor']:.2f}×)",
                    f"{each['cpu_ms']} + {each['postgres_ms']} ms ({_cpu(each) / _cpu(ours):.1f}×)",
                    f"{load['rate']}/s" if load else "",
                    str(busiest["processes"]),
                    f"{load['memory_mb']} MB" if "memory_mb" in load else "",
                    f"{each['tokens']:,}",
                    f"{each['characters']:,}",
                    f"{busiest['standin_ms']} + {busiest['askers_ms']} ms",
                ]
            )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cpu(figures):
    return round(figures["cpu_ms"] + figures["postgres_ms"], 1)


def chart(results):
    """Of the staff's question, or else of the first kind that was run."""
    entrants = results.get("staff") or next(iter(results.values()))
    bars = {name + FORMS[form]: each for (name, form), each in entrants.items() if "load" in each}
    panels = {
        "First word (ms)": lambda figures: figures["first_word_ms"],
        "CPU per answer, with database (ms)": _cpu,
        "New streams a second held": lambda figures: figures.get("load", {}).get("rate", 0),
    }
    height = 50 + 28 * len(bars)
    shapes = [f'<rect width="900" height="{height}" rx="8" fill="#fff"/>']
    for row, name in enumerate(bars):
        shapes.append(f'<text x="190" y="{56 + 28 * row}" text-anchor="end">{name}</text>')
    for column, (title, read) in enumerate(panels.items()):
        x, most = 200 + 235 * column, max(map(read, bars.values())) or 1
        shapes.append(f'<text x="{x}" y="26" font-weight="bold">{title}</text>')
        for row, (name, figures) in enumerate(bars.items()):
            y, width = 42 + 28 * row, round(175 * read(figures) / most)
            fill = "#0f766e" if name.startswith("parloir") else "#a8b0b8"
            shapes += [
                f'<rect x="{x}" y="{y}" width="{width}" height="19" rx="3" fill="{fill}"/>',
                f'<text x="{x + width + 6}" y="{y + 14}">{read(figures)}</text>',
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
