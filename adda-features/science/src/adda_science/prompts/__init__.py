"""The prompts, which are the Markdown files in this folder."""

from pathlib import Path


def prompt(name: str) -> str:
    """`{charter}` stands for charter.md, verbatim."""
    text, charter = ((Path(__file__).parent / f"{stem}.md").read_text("utf-8").strip() for stem in (name, "charter"))
    return text.replace("{charter}", f"<charter>\n{charter}\n</charter>")
