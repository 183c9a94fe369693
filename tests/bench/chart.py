# SPDX-License-Identifier: GPL-2.0
"""Draws the whole programs' slowdowns, with gnuplot."""

import subprocess
from pathlib import Path

from results import Results
from sections import PROGRAMS, TOOLS

COLOURS = ("#b9bec6", "#6baed6", "#6b7280", "#08519c")
BAR = 0.21


def draw(results: Results, unit: str, path: Path) -> None:
    data = "".join(
        f'"{title}" ' + " ".join(str(results.slowdown(row, tool)) for tool in TOOLS) + "\n"
        for row, title in PROGRAMS.items())
    plots = []
    for index, (tool, colour) in enumerate(zip(TOOLS, COLOURS)):
        x, y = f"($0 + {(index - 1.5) * BAR})", f"${index + 2}"
        plots.append(f"$data using {x}:({y}) with boxes linecolor '{colour}' title '{tool}'")
        plots.append(f"$data using {x}:({y} > 0 ? {y} : 0):(sprintf('%.1f%%', {y})) "
                     "with labels offset 0,0.6 font ',11' notitle")
    names = ", ".join(f"'{title}' {index}" for index, title in enumerate(PROGRAMS.values()))
    subprocess.run(["gnuplot"], check=True, text=True, input=f"""
$data << END
{data}END
set terminal svg size 860,400 font 'sans-serif,13' background 'white'
set output '{path}'
set title 'Added to the {unit} of a bare run (lower is better)'
set key top left reverse Left
set border 3
set format y '%g%%'
set ytics nomirror
set xtics ({names}) nomirror scale 0
set xrange [-0.55:{len(PROGRAMS) - 0.45}]
set yrange [*<0:*]
set offsets 0, 0, graph 0.06, 0
set boxwidth {BAR * 0.94}
set style fill solid noborder
plot {", ".join(plots)}
""")
