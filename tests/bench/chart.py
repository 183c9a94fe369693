# SPDX-License-Identifier: GPL-2.0
"""Draws the whole programs' slowdowns, with gnuplot."""

import subprocess
from pathlib import Path

from jobs import TOOLS
from results import Results
from sections import PROGRAMS

COLOURS = ("#6b7280", "#b9bec6", "#6baed6", "#08519c")
BAR = 0.22


def panel(results: Results, verb: str) -> str:
    data = "".join(" ".join(str(results.slowdown(row, tool)) for tool in TOOLS[verb]) + "\n"
                   for row in PROGRAMS)
    plots = []
    for index, (tool, colour) in enumerate(zip(TOOLS[verb], COLOURS)):
        x, y = f"($0 + {(index - 1.5) * BAR})", f"${index + 1}"
        plots.append(f"${verb} using {x}:({y}) with boxes linecolor '{colour}' title '{tool}'")
        plots.append(f"${verb} using {x}:({y} > 0 ? {y} : 0):(sprintf('%.1f', {y})) "
                     "with labels offset 0,0.6 font ',11' notitle")
    return f"${verb} << END\n{data}END\nplot {', '.join(plots)}\n"


def draw(results: Results, unit: str, path: Path) -> None:
    names = ", ".join(f"'{title}' {index}" for index, title in enumerate(PROGRAMS.values()))
    subprocess.run(["gnuplot"], check=True, text=True, input=f"""
set terminal svg size 960,620 font 'sans-serif,13' background 'white'
set output '{path}'
set multiplot layout 2,1 title 'Added to the {unit} of a bare run (lower is better)'
set key top left reverse Left
set border 3
set lmargin 7
set format y '%g%%'
set ytics nomirror
set xtics ({names}) nomirror scale 0
set xrange [-0.55:{len(PROGRAMS) - 0.45}]
set yrange [*<0:*]
set offsets 0, 0, graph 0.08, 0
set boxwidth {BAR * 0.94}
set style fill solid noborder
{"".join(panel(results, verb) for verb in TOOLS)}
unset multiplot
""")
