"""The manual's pages, and the examples in them."""
import re

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models/builtin/README.md"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(language):
    """Each fenced block in that language, as the page's name and the text."""
    return [(str(page.relative_to(ROOT)), text) for page in PAGES
            for tag, text in FENCE.findall(page.read_text()) if tag == language]


def prose(page):
    return FENCE.sub("", page.read_text())
