"""A MkDocs hook that lets the theme's search work in a site that is opened from its files, and puts the guides first.

There a page may neither fetch the index nor start a worker from a file, but it may load scripts. So both are written
again as scripts. The theme's own plugin for this takes a script from the network.
"""

import json
from pathlib import Path

# Reference pages repeat every word many times, so they would otherwise bury the page that explains it.
BOOSTS = {"Forecasting": 2.0, "Commands and files": 2.0, "Python API": 0.5, "Benchmarks": 0.3, "Contributing": 0.5}


def on_page_markdown(markdown, page, **_):
    page.meta["search"] = {"boost": BOOSTS.get(page.parent.title, 1.0)}
    return markdown


def on_post_build(config):
    site = Path(config.site_dir)
    index = (site / "search/search_index.json").read_text(encoding="utf-8")
    (worker,) = site.glob("assets/javascripts/workers/search.*.min.js")
    source = json.dumps(worker.read_text(encoding="utf-8"))
    # The theme asks for this file by itself, and reads `__index` from it.
    (site / "search/search_index.js").write_text(f"var __index = {index}", encoding="utf-8")
    (site / "search/worker_source.js").write_text(f"var searchWorkerSource = {source}", encoding="utf-8")
