"""The table of a study in Markdown and in LaTeX. Names from a run stay text in both."""

import re
import unicodedata

from gridplan_schema._validation import printable
from ..measure.summary import Report
from .study import StudyCell, remarks, study_of

HEADING_WIDTH = 12

_HEADING_WORD = re.compile(rf".{{1,{HEADING_WIDTH}}}?(?:[-/_ ]|$)|.{{{HEADING_WIDTH}}}", re.DOTALL)
_MARKDOWN_MARKS = re.compile(r"[\\`*_|<>&\[\]~$]")
_LATEX_MARKS = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "#$%&_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        **{mark: f"${mark}$" for mark in "<>|"},
        "\\": r"$\backslash$",
        "^": r"\^{}",
        "~": r"\~{}",
    }
)


def to_markdown(report: Report) -> str:
    def text(words: str) -> str:
        return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(words))

    study = study_of(report)
    lines = [list(map(text, study.header)), ["---", *["---:"] * (len(study.header) - 1)]]
    for label, cells, heads in study.lines:
        lines.append([f"**{text(label)}**" if heads else text(label), *map(str, cells)])
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([table, *map(text, [study.caption, *remarks(report)])])


def to_latex(report: Report) -> str:
    """It needs no package, and an interval stands beside its value as two small figures."""
    # With the tokens too, a table of every subset is taller than a page.
    study = study_of(report, tokens=False)
    lines = [" & ".join(map(_heading, study.header)) + r" \\"]
    for label, cells, heads in study.lines:
        name = rf"\hline \textbf{{{_latex(label)}}}" if heads else rf"\quad {_latex(label)}"
        lines.append(" & ".join([name, *map(_figure, cells)]) + r" \\")
    return "\n".join([
        r"\begin{table}[tbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.25}",
        rf"\caption{{{_latex(study.caption)}}}",
        "% With graphicx loaded, a table that is too wide shrinks to fit.",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(study.header) - 1)}}}",
        r"\hline",
        *lines,
        r"\hline",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright",
        *(rf"\noindent {_latex(remark)}\par" for remark in remarks(report)),
        r"\end{table}",
    ])  # fmt: skip


def _latex(text: str) -> str:
    """pdfLaTeX stops at most characters beyond ASCII, so accents go and the rest is spelt out."""
    parts = unicodedata.normalize("NFKD", text)
    letters = (each for each in parts if not unicodedata.combining(each))
    plain = "".join(each if " " <= each <= "~" else f"U+{ord(each):04X}" for each in letters)
    return plain.translate(_LATEX_MARKS)


def _heading(name: str) -> str:
    """A long name breaks after a slash or a hyphen."""
    lines = [""]
    for word in _HEADING_WORD.findall(name):
        if len(lines[-1] + word) > HEADING_WIDTH:
            lines.append("")
        lines[-1] += word
    stacked = r"\\".join(rf"\strut {_latex(line.strip())}" for line in lines if line)
    return rf"\shortstack[r]{{{stacked}}}"


def _figure(cell: StudyCell) -> str:
    if not cell.low:
        return _latex(cell.value)
    # In braces a sign is not spaced as an operator, and a question mark not as punctuation.
    ends = (f"{{{end[0]}}}{end[1:]}" for end in cell.value.split(" to "))
    value = r"\mbox{ to }".join(ends)
    return f"${value}\\,_{{{cell.low}}}^{{{cell.high}}}$"
