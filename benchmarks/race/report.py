"""The results of one run, as a Markdown table and a chart."""

FORMS = {"first": "", "view": ", in a plain view", "tool": ", search as a tool"}
COLUMNS = [
    "",
    "First word, knowledge",
    "First word, HR chain",
    "CPU, knowledge",
    "CPU, staff",
    "CPU, HR chain",
    "Load held",
    "Load held, staff",
    "Tokens sent",
]


def table(results):
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    ours = results.get(("parloir", "first"))
    for (name, form), figures in results.items():
        both = [figures["knowledge"], figures["hr"]]
        costs = [(figures[kind], (ours or figures)[kind]) for kind in ("knowledge", "staff", "hr")]
        loads = [figures.get("load"), figures.get("staff_load")]
        rows.append(
            [
                name + FORMS[form],
                *(f"{each['first_word_ms']} ms ({each['over_floor']:.2f}×)" for each in both),
                *(
                    f"{each['cpu_ms']} ms ({each['cpu_ms'] / our['cpu_ms']:.1f}×)"
                    f" + {each['postgres_ms']}"
                    for each, our in costs
                ),
                *(f"{load['rate']}/s" if load else "" for load in loads),
                " / ".join(str(each["tokens"]) for each in both),
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def chart(results):
    firsts = {name: figures for (name, form), figures in results.items() if form == "first"}
    panels = {
        "CPU per knowledge answer (ms)": lambda figures: figures["knowledge"]["cpu_ms"],
        "CPU per HR chain (ms)": lambda figures: figures["hr"]["cpu_ms"],
        "New streams a second held": lambda figures: figures["load"]["rate"],
    }
    height = 50 + 28 * len(firsts)
    shapes = [f'<rect width="900" height="{height}" rx="8" fill="#fff"/>']
    for row, name in enumerate(firsts):
        shapes.append(f'<text x="140" y="{56 + 28 * row}" text-anchor="end">{name}</text>')
    for column, (title, read) in enumerate(panels.items()):
        x, most = 150 + 250 * column, max(map(read, firsts.values())) or 1
        shapes.append(f'<text x="{x}" y="26" font-weight="bold">{title}</text>')
        for row, (name, figures) in enumerate(firsts.items()):
            y, width = 42 + 28 * row, round(190 * read(figures) / most)
            fill = "#0f766e" if name == "parloir" else "#a8b0b8"
            shapes += [
                f'<rect x="{x}" y="{y}" width="{width}" height="19" rx="3" fill="{fill}"/>',
                f'<text x="{x + width + 6}" y="{y + 14}">{read(figures)}</text>',
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
