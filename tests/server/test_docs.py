import re
import runpy

from tests.rig.stack import ROOT


def test_the_api_page_lists_the_routes_that_there_are(db):
    reference = runpy.run_path(str(ROOT / "scripts/api_reference.py"))
    assert reference["PAGE"].read_text() == reference["page"]()


def test_every_link_in_the_docs_leads_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            if not target.exists() or (
                anchor and anchor not in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
            ):
                broken.append((page.name, name, anchor))
    assert broken == []
